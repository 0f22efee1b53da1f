#ifndef SB_REORDER_H
#define SB_REORDER_H

#include "kernels/base/shape.h"

/* Puts a region into C order, with its axis `order[i]` in place i. `from` holds it as it was read:
 * with every axis ascending, even where the region's step is negative, and perhaps in Fortran
 * order. */
void sb_reorder(const struct sb_region *region, const int *order, bool fortran_order,
                int64_t element_bytes, const char *from, char *to);

#endif
