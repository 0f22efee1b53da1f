/* Corrects the spectrum of a deposit for the smoothing by the particles' clouds, which is called
 * the window. It can also reduce aliasing by interlacing two deposits. The kernel is in single
 * precision, and runs in the queue SB_COMPUTE. */
#ifndef SB_WINDOW_H
#define SB_WINDOW_H

#include "kernels/base/device.h"
#include "kernels/base/grid.h"

/* The factors of the wave number m, from 0 to N/2, along one axis of a cube of side N. */
struct sb_window_factor {
    float gain;
    float cosine, sine; /* The cosine and sine of pi m / N. */
};

/* Each mode is multiplied by the gains of its three axes. If `unmoved` is not NULL, two deposits
 * are interlaced. The grid then has the modes of particles that were moved by half a cell, and
 * `unmoved` has the modes of the original particles in the same layout. The moved modes are first
 * shifted back and added to the unmoved ones. */
struct sb_cloud_window {
    struct sb_grid grid;
    const void *unmoved;
    const struct sb_window_factor *factors;
    float scale;
};

void sb_correct_window(const struct sb_device *device, const struct sb_cloud_window *window);

#endif
