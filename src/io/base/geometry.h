/* What the axes of an array mean, and where its voxels lie in space. */
#ifndef SB_GEOMETRY_H
#define SB_GEOMETRY_H

#include "kernels/base/shape.h"

/* Zeroed, it says that nothing is known. */
struct sb_geometry {
    /* One letter for each axis of the array: t, c, z, y, x, or q for any other. It is empty if the
     * axes have no names. */
    char axes[SB_MAX_AXES + 1];
    /* If the first axis holds times and slices together, this many slices make one time. That axis
     * is then named z. Otherwise it is 0. */
    int64_t slices;
    double voxel_size[SB_MAX_AXES]; /* Along each axis; 0 where it is unknown or not a length. */
    char unit[32];                  /* Of those sizes, such as "micrometer"; empty if unknown. */
    /* NIfTI's affine. It takes the indices along the spatial axes, in the array's order and
     * followed by a 1, to a point in space. */
    bool has_affine;
    double affine[4][4];
};

#endif
