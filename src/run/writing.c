#include "src/run/writing.h"

#include <stdlib.h>
#include <string.h>

#include "src/base/allocation.h"
#include "src/base/world.h"

void sb_write_whole(struct sb_output *output, int dataset, const void *data)
{
    struct sb_range all = {0, sb_shape_size(&sb_output_dataset(output, dataset)->shape)};
    if (sb_world()->rank == 0)
        sb_output_write(output, dataset, all, data);
}

void sb_write_texts(struct sb_output *output, int dataset,
                    const char *(*text_at)(void *context, int64_t index), void *context)
{
    const struct sb_dataset *texts = sb_output_dataset(output, dataset);
    int64_t count = sb_world()->rank == 0 ? texts->shape.length[0] : 0;
    int64_t width = texts->text_bytes, most = sb_ceil_div(SB_MIB, width);
    for (int64_t first = 0; first < count; first += most) {
        struct sb_range part = {first, sb_min(most, count - first)};
        char *buffer = sb_allocate(part.count * width);
        for (int64_t i = 0; i < part.count; i++)
            strncpy(buffer + i * width, text_at(context, first + i), width - 1);
        sb_output_write(output, dataset, part, buffer);
        free(buffer);
    }
    sb_agree();
}
