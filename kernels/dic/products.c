#include "kernels/dic/products.h"

#include <string.h>

#include "kernels/dic/correlation.h"
#include "kernels/pointwise/launch.h"

/* Sums that are under way at once: enough for four vector registers. */
enum { LANES = 32 };

SB_POINT float dot(const float *a, const float *b, int count)
{
    float sums[LANES] = {0};
    for (int first = 0; first < count; first += LANES) {
        for (int i = 0; i < LANES; i++)
            sums[i] += a[first + i] * b[first + i];
    }
    SB_UNROLLED
    for (int half = LANES / 2; half > 0; half /= 2) {
        for (int i = 0; i < half; i++)
            sums[i] += sums[half + i];
    }
    return sums[0];
}

SB_WIDE_LOOP static void add_dots(float (*columns)[SB_PRODUCT_PIXELS], int width, int count,
                                  float *gram)
{
    for (int i = 0; i < width; i++) {
        for (int j = 0; j <= i; j++)
            gram[sb_gram_index(i, j)] += dot(columns[i], columns[j], count);
    }
}

void sb_add_products(float (*columns)[SB_PRODUCT_PIXELS], int fields, int count, float *gram)
{
    int padded = (int)sb_round_up(count, LANES);
    for (int i = 0; i < sb_gram_columns(fields) && padded > count; i++)
        memset(columns[i] + count, 0, (padded - count) * sizeof(float));
    add_dots(columns, sb_gram_columns(fields), padded, gram);
}
