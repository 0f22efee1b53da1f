/* Makes the blur of a lens at each node from a mosaic of measured kernels. */
#ifndef SB_LENS_H
#define SB_LENS_H

#include "kernels/blur/shake.h"
#include "src/methods/blur/nodes.h"
#include "src/run/owner.h"
#include "src/run/resources.h"

/* Measured kernels, side by side in one image. */
struct sb_mosaic {
    double *pixels;
    int64_t tiles[2];
    int rows, columns; /* Of a tile. */
};

static inline double *sb_mosaic_pixel(const struct sb_mosaic *mosaic, int64_t tile, int64_t y,
                                      int64_t x)
{
    int64_t row = tile / mosaic->tiles[1] * mosaic->rows + y;
    return mosaic->pixels + (row * mosaic->tiles[1] + tile % mosaic->tiles[1]) * mosaic->columns +
           x;
}

struct sb_lens {
    struct sb_lenses lenses; /* They are in host memory, and each sums to 1. */
    int lit[2][2]; /* The first and the last row, and column, in which any kernel has light. */
};

/* Collective. Blends the tiles of a mosaic, each of which sums to 1, at every node. */
struct sb_lens sb_blend_lens(struct sb_resources *resources, struct sb_owner *owner,
                             struct sb_mosaic mosaic, const struct sb_blur_axis *axes);

#endif
