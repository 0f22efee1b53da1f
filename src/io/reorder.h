#ifndef SB_REORDER_H
#define SB_REORDER_H

#include "kernels/base/shape.h"

/* Puts a region into C order. `from` holds it as it was read: with every axis ascending, even where
 * the region's step is negative, and perhaps in Fortran order. */
void sb_reorder(const struct sb_region *region, bool fortran_order, int64_t element_bytes,
                const char *from, char *to);

#endif
