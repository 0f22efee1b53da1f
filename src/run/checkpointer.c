#include "src/run/checkpointer.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "src/base/world.h"

void sb_keep_memo(struct sb_checkpointer *checkpointer, void *memo, int64_t bytes)
{
    checkpointer->memo = memo;
    checkpointer->memo_bytes = bytes;
    if (checkpointer->checkpoint.memo)
        memcpy(memo, checkpointer->checkpoint.memo,
               sb_min(bytes, checkpointer->checkpoint.head.memo_bytes));
    free(checkpointer->checkpoint.memo);
    checkpointer->checkpoint.memo = NULL;
}

void sb_pass_over_progress(struct sb_checkpointer *checkpointer)
{
    checkpointer->checkpoint.head.ranges = checkpointer->checkpoint.head.batches = 0;
}

void sb_write_resumably(struct sb_output *output, struct sb_checkpointer *checkpointer, int dataset,
                        struct sb_range elements, const void *data)
{
    if (elements.count == 0)
        return;
    struct sb_checkpoint *checkpoint = &checkpointer->checkpoint;
    int64_t start = sb_output_offset(output, dataset);
    int64_t size = sb_elements[sb_output_dataset(output, dataset)->element].bytes;
    int64_t first = start + elements.first * size, end = first + elements.count * size;
    for (struct sb_range part = {first, 0}; part.first + part.count < end;) {
        int64_t next = part.first + part.count;
        part = sb_first_uncovered(checkpoint->written, checkpoint->head.written,
                                  (struct sb_range){next, end - next});
        if (part.count == 0)
            break;
        const char *bytes = (const char *)data + (part.first - first);
        sb_note_data(checkpoint, part, bytes);
        sb_output_write(output, dataset,
                        (struct sb_range){(part.first - start) / size, part.count / size}, bytes);
    }
}

void sb_fix_structure(struct sb_output *output, struct sb_checkpointer *checkpointer)
{
    if (checkpointer->checkpoint.head.structure.bytes.count > 0)
        return;
    int count = 0;
    struct sb_range *extents = sb_output_extents(output, &count);
    sb_save_structure(&checkpointer->checkpoint, extents, count);
    free(extents);
}

void sb_save_progress(struct sb_checkpointer *checkpointer)
{
    sb_commit_checkpoint(&checkpointer->checkpoint, checkpointer->memo, checkpointer->memo_bytes);
    /* Making a file again only to compare it is no progress: a job would requeue for ever. */
    const struct sb_destination *destination = checkpointer->checkpoint.destination;
    if (!destination->keeps_equal || destination->is_resumed ||
        access(destination->path, F_OK) != 0)
        sb_mark_progress(checkpointer);
}

void sb_mark_progress(const struct sb_checkpointer *checkpointer)
{
    const char *path = checkpointer->mark;
    if (!path || sb_world()->rank != 0)
        return;
    int descriptor = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0666);
    if (descriptor < 0)
        sb_fault("--progress-mark: %s: %s", path, strerror(errno));
    close(descriptor);
}
