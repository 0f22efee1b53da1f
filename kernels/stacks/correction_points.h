/* What the correction does for one pixel, on both devices. */
#ifndef SB_CORRECTION_POINTS_H
#define SB_CORRECTION_POINTS_H

#include <math.h>

#include "kernels/base/loops.h"

/* Adding 0 turns -0 into 0, so that a dead pixel has no sign. */
SB_POINT float sb_calibrated(float raw, float dark, float gain)
{
    return (raw - dark) * gain + 0.0F;
}

/* Each of these two is one instruction on either device. */
SB_POINT float sb_lesser(float a, float b)
{
#ifdef __CUDA_ARCH__
    return fminf(a, b);
#else
    return a < b ? a : b;
#endif
}

SB_POINT float sb_greater(float a, float b)
{
#ifdef __CUDA_ARCH__
    return fmaxf(a, b);
#else
    return a > b ? a : b;
#endif
}

/* The functions below compare their second and third arguments first. If two calls have those in
 * common, as for neighbouring pixels, the compiler makes that comparison only once. */

SB_POINT float sb_median_of_3(float a, float b, float c)
{
    return sb_greater(sb_lesser(b, c), sb_lesser(a, sb_greater(b, c)));
}

struct sb_triple {
    float low, middle, high;
};

SB_POINT struct sb_triple sb_sorted(float a, float b, float c)
{
    struct sb_triple sorted = {sb_lesser(a, sb_lesser(b, c)), sb_median_of_3(a, b, c),
                               sb_greater(a, sb_greater(b, c))};
    return sorted;
}

/* Returns the median of three sorted triples. It can only be the greatest of the lows, the median
 * of the middles, or the least of the highs. */
SB_POINT float sb_median_of_9(struct sb_triple a, struct sb_triple b, struct sb_triple c)
{
    return sb_median_of_3(sb_greater(a.low, sb_greater(b.low, c.low)),
                          sb_median_of_3(a.middle, b.middle, c.middle),
                          sb_lesser(a.high, sb_lesser(b.high, c.high)));
}

SB_POINT bool sb_is_speckle(float pixel, float median, float threshold)
{
    return fabsf(pixel - median) > threshold;
}

#endif
