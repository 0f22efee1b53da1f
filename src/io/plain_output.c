#include "src/io/plain_output.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "mpi/world.h"
#include "src/io/destination.h"
#include "src/io/framing.h"

struct sb_plain_output {
    struct sb_destination destination;
    int64_t element_bytes;
};

static void check(const struct sb_plain_output *output, bool succeeded)
{
    if (!succeeded)
        sb_fault("%s: writing failed (%s)", output->destination.partial, strerror(errno));
}

struct sb_plain_output *sb_plain_output_new(void)
{
    return sb_allocate(sizeof(struct sb_plain_output));
}

void sb_plain_output_create(struct sb_plain_output *output, const char *path, bool overwrite,
                            const struct sb_dataset *array)
{
    int64_t bytes = SB_HEADER_BYTES + sb_datasets_bytes(array, 1);
    output->element_bytes = sb_elements[array->element].bytes;
    sb_claim_destination(&output->destination, path, overwrite, bytes);
    sb_reserve_destination(&output->destination, bytes);
    if (sb_world()->rank != 0)
        return;

    FILE *file = fopen(output->destination.partial, "r+b");
    check(output, file);
    (sb_container_of(path) == SB_NPY_FILE ? sb_frame_npy : sb_frame_tiff)(file, array);
    check(output, !ferror(file) && fclose(file) == 0);
}

void sb_plain_output_write(struct sb_plain_output *output, struct sb_range elements,
                           const void *data)
{
    int64_t offset = SB_HEADER_BYTES + elements.first * output->element_bytes;
    int64_t bytes = elements.count * output->element_bytes;
    for (int64_t done = 0; done < bytes;) {
        ssize_t written = pwrite(output->destination.descriptor, (const char *)data + done,
                                 bytes - done, offset + done);
        check(output, written > 0 || errno == EINTR);
        done += sb_max(written, 0);
    }
    sb_note_written(&output->destination, bytes);
}

void sb_plain_output_commit(struct sb_plain_output *output)
{
    check(output, fsync(output->destination.descriptor) == 0);
    sb_publish_destination(&output->destination);
}

void sb_plain_output_close(struct sb_plain_output *output)
{
    sb_release_destination(&output->destination);
    free(output);
}
