/* Wave vectors of a box with square cells, in units of the fundamental of its longest side. */
#ifndef SB_WAVE_UNITS_H
#define SB_WAVE_UNITS_H

#include <math.h>

#include "kernels/base/grid.h"

struct sb_wave_units {
    double unit[3];        /* The step of k along each axis. */
    int64_t whole_unit[3]; /* The same, times `denominator`. */
    int64_t denominator;
};

static inline struct sb_wave_units sb_wave_units_of(const int length[3])
{
    int64_t longest = sb_max(length[0], sb_max(length[1], length[2]));
    int64_t cells = (int64_t)length[0] * length[1] * length[2];
    struct sb_wave_units units = {{0}, {0}, cells / longest};
    for (int axis = 0; axis < 3; axis++) {
        units.unit[axis] = (double)longest / length[axis];
        units.whole_unit[axis] = cells / length[axis];
    }
    return units;
}

__extension__ typedef __int128 sb_wide_integer;

/* Returns the shell of the wave vector with the wave numbers `m`, by rounding its length `k`.
 * Halves round up. If `k` is close to a half, the result is decided exactly in integers. */
SB_POINT int64_t sb_shell_of(const struct sb_wave_units *units, const int m[3], double k)
{
    double above = floor(k + 1), edge = above - 0.5;
    if (fabs(k - edge) > 1e-4)
        return (int64_t)(k + 0.5);
    sb_wide_integer square = 0;
    sb_wide_integer limit = (sb_wide_integer)(2 * (int64_t)above - 1) * units->denominator;
    for (int axis = 0; axis < 3; axis++) {
        sb_wide_integer twice = (sb_wide_integer)m[axis] * 2 * units->whole_unit[axis];
        square += twice * twice;
    }
    return (int64_t)above - (square < limit * limit);
}

#endif
