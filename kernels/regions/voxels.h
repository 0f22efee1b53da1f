/* The voxels that a device divides into regions at one time. */
#ifndef SB_VOXELS_H
#define SB_VOXELS_H

#include "kernels/base/grid.h"

/* Kernels index the voxels with an int32_t, and may step a little past the last one. */
#define SB_MOST_VOXELS (INT32_MAX - 65536)

/* The shape of an array [frames][layers][rows][columns]. A layer is a slice of a volume, or one row
 * of a 2-D image, for which `rows` is 1. So volumes and images are split between ranks in the same
 * way, and most kernels serve both.
 *
 * The array holds either whole frames, or one part of a single frame. A part has one layer of halo
 * on each side where the frame continues. The layers that are not halos are called the own layers,
 * and `own` is their range. */
struct sb_voxels {
    int dims;
    int frames, layers, rows, columns;
    struct sb_range own;
};

/* An array with a real number for each voxel. Its `data` is NULL if there is none. */
struct sb_values {
    void *data;
    enum sb_precision precision;
};

SB_POINT double sb_value_at(struct sb_values values, int64_t index)
{
    return values.precision == SB_SINGLE ? ((const float *)values.data)[index]
                                         : ((const double *)values.data)[index];
}

SB_POINT int64_t sb_layer_size(const struct sb_voxels *voxels)
{
    return (int64_t)voxels->rows * voxels->columns;
}

SB_POINT int64_t sb_voxel_count(const struct sb_voxels *voxels)
{
    return sb_layer_size(voxels) * voxels->layers * voxels->frames;
}

SB_POINT bool sb_is_own_layer(const struct sb_voxels *voxels, int layer)
{
    return layer >= (int)voxels->own.first && layer < (int)(voxels->own.first + voxels->own.count);
}

/* Returns the grid for a kernel that makes `width` calls for each row. The grid's planes are slices
 * or 2-D images. */
static inline struct sb_grid sb_voxel_grid(const struct sb_voxels *voxels, int64_t width)
{
    bool is_flat = voxels->dims == 2;
    int depth = is_flat ? 1 : voxels->layers, height = is_flat ? voxels->layers : voxels->rows;
    struct sb_grid grid = {
        0,    voxels->frames, {depth, height, (int)width}, {0, 0, 0}, {depth, height, (int)width},
        width};
    return grid;
}

/* A row of voxels. Its `index` counts through the rows of all layers and frames. */
struct sb_voxel_row {
    int32_t index;
    int layer, row;
};

/* Returns the row of voxels at a plane and y of that grid. */
SB_POINT struct sb_voxel_row sb_row_at(const struct sb_voxels *voxels, int dims, int64_t plane,
                                       int y)
{
    struct sb_voxel_row flat = {(int32_t)plane * voxels->layers + y, y, 0};
    if (dims == 2)
        return flat;
    int layer = voxels->frames > 1 ? (int)plane % voxels->layers : (int)plane;
    struct sb_voxel_row deep = {(int32_t)plane * voxels->rows + y, layer, y};
    return deep;
}

#endif
