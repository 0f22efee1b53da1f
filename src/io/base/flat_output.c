#include "src/io/base/flat_output.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "src/base/error.h"
#include "src/base/world.h"
#include "src/io/base/shared_file.h"

void sb_flat_check(const struct sb_output *output, bool succeeded)
{
    if (!succeeded)
        sb_fault("%s: writing failed (%s)", output->destination->sides[SB_PARTIAL],
                 strerror(errno));
}

void sb_flat_add(struct sb_output *output, int dataset,
                 void (*write_headers)(FILE *file, const struct sb_dataset *array))
{
    sb_flat_add_at(output, dataset, SB_HEADER_BYTES, write_headers);
}

void sb_flat_add_at(struct sb_output *output, int dataset, int64_t start,
                    void (*write_headers)(FILE *file, const struct sb_dataset *array))
{
    output->flat_start = start;
    struct sb_destination *destination = output->destination;
    if (dataset > 0)
        sb_fault("%s: this format holds only one array", destination->path);
    sb_reserve_destination(destination, start + sb_dataset_bytes(output->datasets));
    if (sb_world()->rank == 0) {
        FILE *file = fopen(destination->sides[SB_PARTIAL], "r+b");
        sb_flat_check(output, file);
        write_headers(file, output->datasets);
        sb_flat_check(output, !ferror(file) && fclose(file) == 0);
    }
    /* The headers are written without a lock, so no rank may write beside it until then. */
    sb_agree();
}

void sb_flat_write(struct sb_output *output, int dataset, const struct sb_subarray *region,
                   const void *data)
{
    const struct sb_shape *shape = &output->datasets[dataset].shape;
    int64_t element_bytes = sb_dataset_element_bytes(&output->datasets[dataset]);
    /* A run of consecutive elements covers the axes from `outer` on. */
    int outer = (int)sb_max(0, shape->axes - 1);
    while (outer > 0 && region->count[outer] == shape->length[outer])
        outer--;
    int64_t run_bytes = sb_product(region->count + outer, shape->axes - outer) * element_bytes;

    int64_t index[SB_MAX_AXES] = {0};
    const char *from = data;
    do {
        int64_t first = 0;
        for (int axis = 0; axis < shape->axes; axis++)
            first = first * shape->length[axis] + region->start[axis] + index[axis];
        sb_flat_check(output, sb_write_at(output->destination->descriptor, from, run_bytes,
                                          output->flat_start + first * element_bytes));
        from += run_bytes;
    } while (sb_next_index(index, region->count, outer));
}

int64_t sb_flat_offset(const struct sb_output *output, int dataset)
{
    (void)dataset;
    return output->flat_start;
}

void sb_flat_finish(struct sb_output *output)
{
    sb_flat_check(output, fsync(output->destination->descriptor) == 0);
}
