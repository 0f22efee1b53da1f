/* The pointwise steps of Richardson-Lucy deconvolution. They run in the queue SB_COMPUTE.
 *
 * One iteration replaces the estimate x by x A'(y / (Ax + B)) / A'1. Here y is the observed image,
 * A is the blur, A' is its adjoint, B is the background, and 1 is an image of ones. A'1 is called
 * the coverage: it is the share of a pixel's light that falls into the frame. A negative pixel of y
 * counts as 0. */
#ifndef SB_LUCY_H
#define SB_LUCY_H

#include "kernels/base/device.h"
#include "kernels/base/grid.h"

/* The limit on y / (Ax + B). Where the estimate puts no light, Ax is only the rounding error of a
 * transform. The ratio could then be so large that its own rounding error would spoil the rest of
 * the next transform. */
#define SB_LARGEST_RATIO 1e4F

/* A pixel is left as it is if its coverage is less than this fraction of the brightest kernel's
 * light. Its correction would be mostly rounding error. */
#define SB_LEAST_COVERAGE 1e-4

/* The sum and the sum of squares of a frame's pixels, or of a volume's voxels. */
struct sb_light {
    double sum, squares;
};

/* Adds up each of `items` arrays of `count` floats. `count` must not be 0. The result is an array
 * within `scratch`, whose size sb_light_bytes() gives. */
const struct sb_light *sb_sum_light(const struct sb_device *device, const float *observed,
                                    int64_t items, int64_t count, void *scratch);
int64_t sb_light_bytes(int64_t items, int64_t count);

/* Fills each image with its `sum` from `light`, times `scale`. */
void sb_spread_light(const struct sb_device *device, const struct sb_light *light,
                     struct sb_images to, double scale);

/* Crops images about their centres, or extends them by repeating their edges, and scales them.
 * Negative pixels become 0. */
void sb_recentre(const struct sb_device *device, struct sb_images from, struct sb_images to,
                 float scale);

void sb_fill_ones(const struct sb_device *device, float *data, int64_t count);

/* Replaces Ax by y / (Ax + B) - 1. Subtracting 1 makes the numbers small, and with them the
 * rounding error of the next transform. */
void sb_compare_blurred(const struct sb_device *device, const float *observed, float *blurred,
                        int64_t count, float background);

/* Replaces the coverage by its inverse. A coverage below `least` is replaced by 0, so that x stays
 * as it is there. */
void sb_invert_coverage(const struct sb_device *device, float *coverage, int64_t count,
                        float least);

/* Multiplies the estimate by 1 + excess times weight. `excess` is A' of y / (Ax + B) - 1, and
 * `weights` is one image from sb_invert_coverage(). */
void sb_correct_estimate(const struct sb_device *device, struct sb_images estimate,
                         const float *excess, const float *weights);

/* Without a background, the first iteration from a constant x gives A'(y / A1) / A'1, whatever the
 * constant. In that iteration, these two functions take the place of sb_compare_blurred() and
 * sb_correct_estimate(), and need not know the constant.
 *
 * sb_compare_flat() replaces A1 by y / A1, where A1 counts as at least `least`. sb_correct_flat()
 * takes A' of that ratio as `returned`. It leaves x as it is where the weight is 0. */
void sb_compare_flat(const struct sb_device *device, const float *observed, float *blurred,
                     int64_t count, float least);
void sb_correct_flat(const struct sb_device *device, struct sb_images estimate,
                     const float *returned, const float *weights);

#endif
