#ifndef SB_REORDER_H
#define SB_REORDER_H

#include "kernels/base/shape.h"

/* The elements from one index of an axis to the next, in a dense array. */
static inline int64_t sb_axis_stride(const int64_t *lengths, int axes, int axis, bool fortran_order)
{
    return fortran_order ? sb_product(lengths, axis)
                         : sb_product(lengths + axis + 1, axes - axis - 1);
}

/* Puts a region into C order, with its axis `order[i]` in place i. `from` holds it as it was read:
 * with every axis ascending, even where the region's step is negative, and perhaps in Fortran
 * order. */
void sb_reorder(const struct sb_subarray *region, const int *order, bool fortran_order,
                int64_t element_bytes, const char *from, char *to);

#endif
