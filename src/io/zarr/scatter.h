/* Copies a rectangular part of a decoded chunk to its place in a region. */
#ifndef SB_ZARR_SCATTER_H
#define SB_ZARR_SCATTER_H

#include "kernels/base/shape.h"

/* `from` and `to` are strides in bytes. If those in `from` are all 0, one element is repeated. */
struct sb_zarr_scatter {
    int axes, element_bytes;
    int64_t count[SB_MAX_AXES], from[SB_MAX_AXES], to[SB_MAX_AXES];
};

void sb_zarr_scatter(const struct sb_zarr_scatter *scatter, const char *from, char *to);

#endif
