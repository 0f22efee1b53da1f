/* The distance transform of a stack, and its passes. Nothing here is collective. */
#ifndef SB_DISTANCE_TRANSFORM_H
#define SB_DISTANCE_TRANSFORM_H

#include "kernels/distance/distance.h"
#include "src/methods/stacks/stack.h"

struct sb_distance {
    struct sb_stack stack;
    struct sb_foreground foreground;
    /* The passes count in units of a voxel's shortest side, which is `scale`. So the squares are
     * whole numbers if the voxels are cubes. */
    double scale, weights[SB_IMAGE_AXES];
    enum sb_precision precision; /* Of the squares between the passes. */
};

/* `sides` are those of a voxel. They are positive along every axis that has more than one voxel,
 * and do not matter along the others. The foreground is left for the caller to set. */
struct sb_distance sb_describe_distance(struct sb_stack stack, const double sides[SB_IMAGE_AXES]);

/* The axis of the last pass, which is the first axis of a frame or a volume. */
static inline enum sb_image_axis sb_outer_axis(const struct sb_stack *stack)
{
    return stack->dims == 3 ? SB_Z_AXIS : SB_Y_AXIS;
}

/* The pass along an axis of so many consecutive voxels of the stack. It has no arrays yet. */
struct sb_distance_pass sb_pass_along(const struct sb_distance *distance, enum sb_image_axis axis,
                                      int64_t voxels);

/* Refuses a frame or a volume if the distance of one of its voxels shows that it has no
 * background. */
void sb_require_background(const struct sb_distance *distance, int64_t item, float result);

#endif
