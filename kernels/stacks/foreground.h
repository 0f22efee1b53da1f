/* Tells the voxels of objects from those of the background, on both devices. */
#ifndef SB_FOREGROUND_H
#define SB_FOREGROUND_H

#include "kernels/base/loops.h"
#include "kernels/base/types.h"

/* If `has_least` is set, the foreground is the voxels that are at least `least`. Otherwise it is
 * the voxels that are not 0. The image's precision must hold `least` exactly, so that the
 * comparison can be made in that precision. */
struct sb_foreground {
    bool has_least;
    double least;
};

SB_POINT bool sb_is_foreground_single(struct sb_foreground foreground, float value)
{
    return foreground.has_least ? value >= (float)foreground.least : value != 0;
}

SB_POINT bool sb_is_foreground_double(struct sb_foreground foreground, double value)
{
    return foreground.has_least ? value >= foreground.least : value != 0;
}

#endif
