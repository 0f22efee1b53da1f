/* Cuts one axis of a blur into tiles. */
#ifndef SB_TILING_H
#define SB_TILING_H

#include "kernels/base/arena.h"
#include "kernels/blur/blur.h"
#include "src/methods/blur/nodes.h"

/* A kernel that is long for the device's tiles is cut into pieces, whose results are added. */
struct sb_cutting {
    struct sb_blur_axis axis;
    int tiles_in_strip;
    int length; /* Of a tile. */
    int pieces, piece_taps;
    bool is_extended; /* The sharp image reaches half a kernel beyond each edge. */
};

/* Returns the way of cutting the axis that is cheapest on the device. */
struct sb_cutting sb_cut_axis(const struct sb_device *device, struct sb_blur_axis axis,
                              int tiles_in_strip, bool is_extended);

/* Takes room for the tiling's tables from the arena, and fills them in if `writes` is set. */
struct sb_blur_tiling sb_tile_axis(const struct sb_cutting *cutting, int piece, bool is_adjoint,
                                   struct sb_arena *arena, bool writes);

#endif
