#include "src/run/checkpointer.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "src/base/world.h"

void sb_register_saved_state(struct sb_checkpointer *checkpointer, void *saved_state, int64_t bytes)
{
    checkpointer->saved_state = saved_state;
    checkpointer->saved_state_bytes = bytes;
    if (checkpointer->checkpoint.saved_state)
        memcpy(saved_state, checkpointer->checkpoint.saved_state,
               sb_min(bytes, checkpointer->checkpoint.head.saved_state_bytes));
    free(checkpointer->checkpoint.saved_state);
    checkpointer->checkpoint.saved_state = NULL;
}

void sb_drop_progress(struct sb_checkpointer *checkpointer)
{
    checkpointer->checkpoint.head.ranges = checkpointer->checkpoint.head.batches = 0;
}

void sb_save_progress(struct sb_checkpointer *checkpointer, struct sb_output *output)
{
    sb_commit_checkpoint(&checkpointer->checkpoint, output, checkpointer->saved_state,
                         checkpointer->saved_state_bytes);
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
