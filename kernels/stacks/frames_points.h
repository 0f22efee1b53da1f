/* What the frame filters do for one pixel, on both devices. */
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

/* Each row points at the pixel to the left of the centre's column. Products with 2 and 0 are
 * exact, so fusing them changes nothing. */
SB_POINT double sb_sobel_at(const double *above, const double *here, const double *below,
                            bool euclidean)
{
    double gx = 2 * (here[2] - here[0]) + ((above[2] - above[0]) + (below[2] - below[0]));
    double gy = 2 * (below[1] - above[1]) + ((below[0] - above[0]) + (below[2] - above[2]));
    /* A pixel that is NaN has no gradient either. */
    gx += 0 * here[1];
    return euclidean ? sqrt(sb_unfused_square(gx) + sb_unfused_square(gy)) : fabs(gx) + fabs(gy);
}

/* Of a number that is not negative. NaN gives 0. */
SB_POINT uint8_t sb_saturated_byte(double value)
{
    double known = value > 0 ? value : 0;
    return (uint8_t)(int)(known < UINT8_MAX ? known : UINT8_MAX);
}

#endif
