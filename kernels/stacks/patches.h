/* Cuts square patches around given pixels out of complex images. Each pixel has `echoes` complex
 * numbers. */
#ifndef SB_PATCHES_H
#define SB_PATCHES_H

#include "kernels/base/device.h"
#include "kernels/base/grid.h"

struct sb_centre {
    int32_t slice, row, column;
};

struct sb_patches {
    /* It starts at row `first_row`, where the rows are numbered through all slices. */
    const float *source;
    int64_t first_row;
    int rows, columns, echoes;
    int radius, spacing;

    int64_t count;
    const struct sb_centre *centres;
    float *patches; /* [count][side][side][echoes][2]. A patch that is not valid is all -1. */
    uint8_t *valid; /* Whether the patch lies inside its slice. */
};

SB_POINT bool sb_is_inside(int index, int length, int reach)
{
    return index >= reach && index < length - reach;
}

/* Returns the index in the source of a patch's top left pixel, or -1 if the patch is not valid. */
SB_POINT int64_t sb_patch_corner(const struct sb_patches *cut, struct sb_centre centre)
{
    int reach = cut->radius * cut->spacing;
    if (!sb_is_inside(centre.row, cut->rows, reach) ||
        !sb_is_inside(centre.column, cut->columns, reach))
        return -1;
    int64_t row = (int64_t)centre.slice * cut->rows + centre.row - reach - cut->first_row;
    return row * cut->columns + centre.column - reach;
}

/* Runs in SB_COMPUTE. */
void sb_cut_patches(const struct sb_device *device, const struct sb_patches *cut);
void sb_cuda_cut_patches(const struct sb_device *device, const struct sb_patches *cut);

#endif
