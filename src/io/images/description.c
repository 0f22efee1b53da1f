#include "src/io/images/description.h"

#include <inttypes.h>
#include <string.h>

#include "src/base/allocation.h"

struct sb_hyperstack sb_parse_description(const struct sb_page_run *file)
{
    const char *text = file->description;
    if (file->pages == 1 && file->vendor_tags[SB_STK_PLANES].count > 1)
        return sb_plain_stack("MetaMorph TIFF", file->vendor_tags[SB_STK_PLANES].count);
    if (strncmp(text, "ImageJ=", strlen("ImageJ=")) == 0)
        return sb_parse_imagej(file);
    struct sb_hyperstack stack = text[0] == '{' ? sb_parse_tifffile(file) : sb_parse_vendor(file);
    stack.voxel = sb_specimen_voxel(file->resolution);
    return stack;
}

static int place_of(const struct sb_hyperstack *stack, char axis)
{
    return (int)(strchr(stack->order, axis) - stack->order);
}

int64_t sb_hyperstack_length(const struct sb_hyperstack *stack, char axis)
{
    return stack->length[place_of(stack, axis)];
}

int64_t sb_hyperstack_plane(const struct sb_hyperstack *stack, int64_t frame, int64_t layer)
{
    int64_t faster = sb_product(stack->length, place_of(stack, 'C'));
    return (frame / faster * sb_hyperstack_length(stack, 'C') + layer) * faster + frame % faster;
}

int64_t sb_hyperstack_frame(const struct sb_hyperstack *stack, int64_t plane, int64_t *layer)
{
    int64_t faster = sb_product(stack->length, place_of(stack, 'C'));
    int64_t layers = sb_hyperstack_length(stack, 'C');
    *layer = plane / faster % layers;
    return plane / faster / layers * faster + plane % faster;
}

struct sb_frame_grid sb_hyperstack_grid(const struct sb_hyperstack *stack)
{
    int64_t slices = sb_hyperstack_length(stack, 'Z'), times = sb_hyperstack_length(stack, 'T');
    struct sb_frame_grid grid = {'q', .voxel = stack->voxel};
    if (!stack->names_frames || slices * times == 1)
        return grid;
    grid.axis = slices > 1 ? 'z' : 't';
    if (slices > 1 && times > 1 && place_of(stack, 'Z') < place_of(stack, 'T'))
        grid.slices = slices;
    else if (slices > 1 && times > 1)
        grid.times = times;
    return grid;
}

char *sb_hyperstack_arrangement(const struct sb_hyperstack *stack)
{
    int64_t slices = sb_hyperstack_length(stack, 'Z'), times = sb_hyperstack_length(stack, 'T');
    if (slices == 1 || times == 1)
        return NULL;
    bool by_time = place_of(stack, 'Z') < place_of(stack, 'T');
    return sb_format("%" PRId64 " times and %" PRId64 " slices: frame = %" PRId64 " %s", times,
                     slices, by_time ? slices : times, by_time ? "t + z" : "z + t");
}
