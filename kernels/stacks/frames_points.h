/* What the filters of frames and volumes do for one pixel, on both devices. */
#ifndef SB_FRAMES_POINTS_H
#define SB_FRAMES_POINTS_H

#include <math.h>

#include "kernels/base/grid.h"

SB_POINT int sb_nearest_index(int index, int length)
{
    int above = index < 0 ? 0 : index;
    return above < length ? above : length - 1;
}

SB_POINT double sb_unfused_square(double value)
{
#ifdef __CUDA_ARCH__
    return __dmul_rn(value, value);
#else
    return value * value;
#endif
}

/* Returns the magnitude of Sobel's gradient. Each of the three rows points at the pixel to the left
 * of the centre's column. Products with 2 and 0 are exact, so fusing them with a sum changes
 * nothing. */
SB_POINT double sb_sobel_at(const double *above, const double *here, const double *below,
                            bool euclidean)
{
    double gx = 2 * (here[2] - here[0]) + ((above[2] - above[0]) + (below[2] - below[0]));
    double gy = 2 * (below[1] - above[1]) + ((below[0] - above[0]) + (below[2] - above[2]));
    /* This makes the gradient NaN if the centre pixel is NaN. */
    gx += 0 * here[1];
    return euclidean ? sqrt(sb_unfused_square(gx) + sb_unfused_square(gy)) : fabs(gx) + fabs(gy);
}

/* In a volume, the gradient is built up one axis at a time. Three neighbours in a row give this
 * struct. It has their sum with the weights 1, 2, 1, the last one minus the first, and the one in
 * the middle. */
struct sb_sobel_row {
    double sum, difference, middle;
};

SB_POINT struct sb_sobel_row sb_sobel_row_of(double left, double middle, double right)
{
    struct sb_sobel_row row = {2 * middle + (left + right), right - left, middle};
    return row;
}

/* Three such rows of a slice give this struct. It has their weighted sum, and their gradient within
 * the slice. */
struct sb_sobel_slice {
    double sum, gy, gx;
};

SB_POINT struct sb_sobel_slice
sb_sobel_slice_of(struct sb_sobel_row above, struct sb_sobel_row here, struct sb_sobel_row below)
{
    /* The product with 0 makes the gradient NaN if the centre voxel is NaN. */
    struct sb_sobel_slice slice = {2 * here.sum + (above.sum + below.sum),
                                   0 * here.middle + (below.sum - above.sum),
                                   2 * here.difference + (above.difference + below.difference)};
    return slice;
}

SB_POINT double sb_sobel_magnitude(struct sb_sobel_slice before, struct sb_sobel_slice here,
                                   struct sb_sobel_slice after, bool euclidean)
{
    double gz = after.sum - before.sum;
    double gy = 2 * here.gy + (before.gy + after.gy), gx = 2 * here.gx + (before.gx + after.gx);
    return euclidean ? sqrt(sb_unfused_square(gz) + sb_unfused_square(gy) + sb_unfused_square(gx))
                     : fabs(gz) + fabs(gy) + fabs(gx);
}

/* Truncates a number that is not negative to a byte, and clamps it at 255. NaN gives 0. */
SB_POINT uint8_t sb_saturated_byte(double value)
{
    double known = value > 0 ? value : 0;
    return (uint8_t)(int)(known < UINT8_MAX ? known : UINT8_MAX);
}

#endif
