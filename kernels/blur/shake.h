/* Makes the blur kernels of a shaking camera, by moving the kernels of its lens. A lens here is the
 * kernel that the camera has at rest. The functions run in the queue SB_COMPUTE. */
#ifndef SB_SHAKE_H
#define SB_SHAKE_H

#include "kernels/base/device.h"
#include "kernels/base/grid.h"

/* The lenses, one for each node of the grid that blur.h describes. */
struct sb_lenses {
    const float *data;
    int rows, columns;
};

/* Says where the first pixel of a node's lens falls in a kernel. Along y and along x, the position
 * is a whole pixel, `corner`, plus a fraction of a pixel. */
struct sb_placement {
    int32_t node, corner[2];
    float fractions[2];
};

/* Makes each kernel from one lens, which is put at its placement with bilinear weights. */
void sb_place_lenses(const struct sb_device *device, struct sb_lenses lenses,
                     const struct sb_placement *placements, struct sb_images kernels);

/* A trail is the path of a lens's first pixel during the exposure. It is a small image that says
 * what part of the exposure is spent on each pixel. There is one trail for each node. */
struct sb_trails {
    const float *data;
    int corner[2], rows, columns;
};

/* Makes each node's kernel by convolving its lens with its trail. */
void sb_drag_lenses(const struct sb_device *device, struct sb_lenses lenses,
                    struct sb_trails trails, struct sb_images kernels);

#endif
