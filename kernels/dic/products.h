/* Sums the products of the columns of a Gram matrix (see correlation.h), on the CPU. */
#ifndef SB_PRODUCTS_H
#define SB_PRODUCTS_H

/* The number of pixels in a column. At this length, a few dozen columns stay in the L1 cache. */
enum { SB_PRODUCT_PIXELS = 256 };

/* Adds the products of the first `count` pixels of the columns to a Gram matrix. The later pixels
 * of the columns are overwritten. */
void sb_add_products(float (*columns)[SB_PRODUCT_PIXELS], int fields, int count, float *gram);

#endif
