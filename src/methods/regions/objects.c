#include "src/methods/regions/objects.h"

#include "kernels/regions/components.h"

static int64_t most_runs(const struct sb_voxels *voxels)
{
    return sb_voxel_count(voxels) / voxels->columns * sb_ceil_div(voxels->columns, 2);
}

static void number_objects(const struct sb_segmentation *segmentation,
                           const struct sb_subvolume *subvolume, int32_t *before)
{
    const struct sb_objects *objects = (const struct sb_objects *)segmentation;
    struct sb_components components = {
        .voxels = subvolume->voxels,
        .image = subvolume->arrays[SB_IMAGE],
        .foreground = objects->foreground,
        .connectivity = objects->connectivity,
        .numbers = subvolume->arrays[SB_NUMBERS].data,
        .scratch = subvolume->scratch,
    };
    sb_number_components(subvolume->device, &components, before);
}

void sb_set_up_objects(struct sb_objects *objects)
{
    struct sb_segmentation *segmentation = &objects->segmentation;
    segmentation->scratch_bytes = sb_components_scratch_bytes;
    segmentation->most_trees = most_runs;
    segmentation->number = number_objects;
    segmentation->reads = SB_ARRAY_BIT(SB_IMAGE);
}

/* A cell of 2 voxels along as many axes as the connectivity has only one object in it. */
int64_t sb_most_objects(const struct sb_objects *objects)
{
    const struct sb_stack *stack = &objects->segmentation.stack;
    const int64_t sides[] = {stack->columns, stack->rows, stack->depth};
    int64_t cells = 1;
    for (int axis = 0; axis < SB_LENGTH(sides); axis++)
        cells *= axis < objects->connectivity ? sb_ceil_div(sides[axis], 2) : sides[axis];
    return sb_min(cells,
                  sb_product(sides, SB_LENGTH(sides)) / sb_max(1, objects->segmentation.min_size));
}
