#include "src/io/base/placement.h"

#include <math.h>
#include <string.h>

/* What rounding leaves of a zero in an affine of single precision, beside a 1. */
static const double ROUNDING = 1e-6;

bool sb_is_upright(const struct sb_geometry *geometry)
{
    int axes[SB_SPATIAL_AXES], count = sb_spatial_axes(geometry, axes);
    bool is_upright = geometry->has_affine;
    for (int column = 0; column < count; column++) {
        int own = sb_row_of(geometry->axes[axes[column]]);
        for (int row = 0; row < SB_SPATIAL_AXES; row++)
            is_upright &= row == own || fabs(geometry->affine[row][column]) <
                                            ROUNDING * geometry->affine[own][column];
    }
    return is_upright;
}

bool sb_is_shifted(const struct sb_geometry *geometry)
{
    const double(*affine)[4] = geometry->affine;
    return geometry->has_affine && (affine[0][3] != 0 || affine[1][3] != 0 || affine[2][3] != 0);
}

double sb_origin_along(const struct sb_geometry *geometry, int axis)
{
    int axes[SB_SPATIAL_AXES],
        count = sb_is_upright(geometry) ? sb_spatial_axes(geometry, axes) : 0;
    for (int column = 0; column < count; column++) {
        if (axes[column] != axis)
            continue;
        const double *row = geometry->affine[sb_row_of(geometry->axes[axis])];
        return geometry->voxel_size[axis] > 0 ? row[3] : row[3] / row[column];
    }
    return 0;
}

void sb_place_upright(struct sb_geometry *geometry, const double *origin)
{
    int axes[SB_SPATIAL_AXES], count = sb_spatial_axes(geometry, axes);
    memset(geometry->affine, 0, sizeof geometry->affine);
    geometry->has_affine = count > 0;
    geometry->affine[3][3] = 1;
    for (int column = 0; column < count; column++) {
        int axis = axes[column];
        double *row = geometry->affine[sb_row_of(geometry->axes[axis])];
        row[column] = geometry->voxel_size[axis] > 0 ? geometry->voxel_size[axis] : 1;
        row[3] = origin[axis];
    }
    for (const char *name = "zyx"; *name; name++) {
        if (!strchr(geometry->axes, *name))
            geometry->affine[sb_row_of(*name)][count++] = 1;
    }
}
