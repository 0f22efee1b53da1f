/* Rectangular parts of an array that has three axes. Nothing here is collective.
 *
 * A region says where a rank's part lies in memory. A struct sb_subarray selects from an array in a
 * file, which may have any number of axes, and a struct sb_grid is a region as a kernel takes it,
 * with 32-bit indices. */
#ifndef SB_REGION_H
#define SB_REGION_H

#include "kernels/base/types.h"

enum { SB_AXES = 3 };

/* Element (i, j, k) lies at the sum of (index - first) * stride, counted in elements. */
struct sb_region {
    int64_t first[SB_AXES], count[SB_AXES], stride[SB_AXES];
};

static inline int64_t sb_region_size(const struct sb_region *region)
{
    return region->count[0] * region->count[1] * region->count[2];
}

/* Returns the region with these ranges, stored in C order without gaps. */
struct sb_region sb_dense_region(struct sb_range x, struct sb_range y, struct sb_range z);

/* The part of `region` that `other` covers too, with the strides of `region`. It may be empty. */
struct sb_region sb_intersect(struct sb_region region, const struct sb_region *other);

/* The distance in elements from the start of `region` to the start of `part`, which lies in it. */
int64_t sb_region_offset(const struct sb_region *region, const struct sb_region *part);

/* The number of elements from the first of a region to its last, the gaps included. */
int64_t sb_region_span(const struct sb_region *region);

/* Lists the axes in `order`, from the largest stride to the smallest. */
void sb_order_axes(const struct sb_region *region, int order[SB_AXES]);

#endif
