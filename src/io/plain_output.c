#include "src/io/plain_output.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "src/base/error.h"
#include "src/base/world.h"
#include "src/io/framing.h"
#include "src/io/shared_file.h"

static void check(const struct sb_plain_output *output, bool succeeded)
{
    if (!succeeded)
        sb_fault("%s: writing failed (%s)", output->destination->sides[SB_PARTIAL],
                 strerror(errno));
}

static void write_frame(const struct sb_plain_output *output, const struct sb_dataset *array)
{
    const struct sb_destination *destination = output->destination;
    FILE *file = fopen(destination->sides[SB_PARTIAL], "r+b");
    check(output, file);
    (sb_container_of(destination->path) == SB_NPY_FILE ? sb_frame_npy : sb_frame_tiff)(file, array);
    check(output, !ferror(file) && fclose(file) == 0);
}

struct sb_plain_output sb_plain_output_create(struct sb_destination *destination,
                                              const struct sb_dataset *array)
{
    struct sb_plain_output output = {destination,
                                     {SB_HEADER_BYTES, sb_datasets_bytes(array, 1)},
                                     sb_elements[array->element].bytes};
    sb_reserve_destination(destination, output.extent.first + output.extent.count);
    if (sb_world()->rank == 0)
        write_frame(&output, array);
    /* The frame is written without a lock, so no rank may write beside it until then. */
    sb_agree();
    return output;
}

void sb_plain_output_write(const struct sb_plain_output *output, struct sb_range elements,
                           const void *data)
{
    int64_t offset = output->extent.first + elements.first * output->element_bytes;
    int64_t bytes = elements.count * output->element_bytes;
    check(output, sb_write_at(output->destination->descriptor, data, bytes, offset));
    sb_note_written(output->destination, bytes);
}

bool sb_plain_output_commit(const struct sb_plain_output *output)
{
    check(output, fsync(output->destination->descriptor) == 0);
    return sb_publish_destination(output->destination);
}
