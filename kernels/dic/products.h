/* The CPU's sums of the products of columns. */
#ifndef SB_PRODUCTS_H
#define SB_PRODUCTS_H

/* Pixels in a column. A few dozen columns stay in the first-level cache. */
enum { SB_PRODUCT_PIXELS = 256 };

/* Adds to a Gram matrix, from the first `count` pixels of each column. The others are overwritten.
 */
void sb_add_products(float (*columns)[SB_PRODUCT_PIXELS], int fields, int count, float *gram);

#endif
