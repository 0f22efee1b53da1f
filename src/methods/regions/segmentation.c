#include "src/methods/regions/segmentation.h"

#include "kernels/base/arena.h"

/* So many passes measure the regions, even if there are as many as there can be. */
enum { MOST_PASSES = 64 };

struct sb_voxels sb_whole_frames(const struct sb_stack *stack, int64_t frames)
{
    bool is_flat = stack->dims == 2;
    int layers = (int)(is_flat ? stack->rows : stack->depth);
    return (struct sb_voxels){
        stack->dims,         (int)frames, layers, is_flat ? 1 : (int)stack->rows,
        (int)stack->columns, {0, layers}};
}

bool sb_has_array(const struct sb_segmentation *segmentation, enum sb_voxel_array array)
{
    if (array == SB_IMAGE || array == SB_NUMBERS)
        return true;
    return array == SB_LEVELS ? segmentation->has_levels : segmentation->inputs[array] != NULL;
}

enum sb_precision sb_array_precision(const struct sb_segmentation *segmentation,
                                     enum sb_voxel_array array)
{
    if (array == SB_NUMBERS || !sb_has_array(segmentation, array))
        return SB_SINGLE;
    bool is_as_image = array == SB_IMAGE || array == SB_LEVELS;
    return sb_number_of(is_as_image ? segmentation->stack.element
                                    : sb_input_element(segmentation->inputs[array]))
        .precision;
}

void sb_take_arrays(const struct sb_segmentation *segmentation, struct sb_arena *arena,
                    int64_t voxels, enum sb_voxel_array first, enum sb_voxel_array end,
                    struct sb_values *arrays)
{
    for (enum sb_voxel_array array = first; array < end; array++) {
        arrays[array] = (struct sb_values){NULL, sb_array_precision(segmentation, array)};
        if (sb_has_array(segmentation, array))
            arrays[array].data = sb_take(arena, voxels, sb_real_bytes(arrays[array].precision));
    }
}

/* Once the trees are numbered, the scratch has a slot or a label for each, and the sums. */
int64_t sb_subvolume_scratch_bytes(const struct sb_segmentation *segmentation,
                                   const struct sb_voxels *voxels)
{
    int64_t trees = segmentation->most_trees(voxels);
    return sb_max(segmentation->scratch_bytes(voxels),
                  sb_aligned(trees * sb_elements[segmentation->label_element].bytes) +
                      sb_ceil_div(trees, MOST_PASSES) * (int64_t)sizeof(struct sb_sums));
}
