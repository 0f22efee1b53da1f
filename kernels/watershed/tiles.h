/* The tiles into which a GPU cuts the own layers for sb_relax(). */
#ifndef SB_WATERSHED_TILES_H
#define SB_WATERSHED_TILES_H

#include "kernels/regions/voxels.h"

enum { SB_TILE_COLUMNS = 32, SB_FLAT_TILE_LAYERS = 32, SB_TILE_LAYERS = 8, SB_TILE_ROWS = 8 };

/* The number of tiles that a frame has along each axis. */
struct sb_tile_counts {
    int layers, rows, columns;
};

static inline struct sb_tile_counts sb_count_tiles(const struct sb_voxels *voxels)
{
    struct sb_tile_counts counts = {(int)sb_ceil_div(voxels->own.count, voxels->dims == 2
                                                                            ? SB_FLAT_TILE_LAYERS
                                                                            : SB_TILE_LAYERS),
                                    (int)sb_ceil_div(voxels->rows, SB_TILE_ROWS),
                                    (int)sb_ceil_div(voxels->columns, SB_TILE_COLUMNS)};
    return counts;
}

static inline int64_t sb_all_tiles(const struct sb_voxels *voxels)
{
    struct sb_tile_counts counts = sb_count_tiles(voxels);
    return (int64_t)voxels->frames * counts.layers * counts.rows * counts.columns;
}

/* The scratch has three counters, and three numbers for each tile. */
static inline int64_t sb_tile_scratch_bytes(const struct sb_voxels *voxels)
{
    return 3 * (1 + sb_all_tiles(voxels)) * (int64_t)sizeof(int32_t);
}

#endif
