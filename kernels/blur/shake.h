/* The kernels of a lens, moved by a camera's poses. They run in SB_COMPUTE. */
#ifndef SB_SHAKE_H
#define SB_SHAKE_H

#include "kernels/base/device.h"
#include "kernels/base/grid.h"

/* One for each node. */
struct sb_lenses {
    const float *data;
    int rows, columns;
};

/* Where a lens's first pixel falls in a kernel: along y and x, a pixel and a fraction of the next.
 */
struct sb_placement {
    int32_t node, corner[2];
    float fractions[2];
};

/* Each kernel is one lens, placed with bilinear weights. */
void sb_place_lenses(const struct sb_device *device, struct sb_lenses lenses,
                     const struct sb_placement *placements, struct sb_images kernels);

/* For each node, how much of the exposure its lens's first pixel spends on each pixel of a box. */
struct sb_trails {
    const float *data;
    int corner[2], rows, columns;
};

/* Each kernel is its lens convolved with its trail. */
void sb_drag_lenses(const struct sb_device *device, struct sb_lenses lenses,
                    struct sb_trails trails, struct sb_images kernels);

#endif
