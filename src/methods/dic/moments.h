/* Measures how much the fields of a displacement overlap, over the pixels that the mask keeps.
 * kernels/dic/correlation.h defines the fields. */
#ifndef SB_MOMENTS_H
#define SB_MOMENTS_H

#include "kernels/dic/correlation.h"

/* Does what sb_gram_index() does, but accepts i and j in either order. */
static inline int sb_symmetric_index(int i, int j)
{
    return i > j ? sb_gram_index(i, j) : sb_gram_index(j, i);
}

/* The moments are the weighted means of the scalar product of every two fields. */
struct sb_moments {
    int fields;
    double means[SB_MOST_FIELDS][SB_MOST_FIELDS];
};

/* Finds the moments of a reference that is in host memory. */
void sb_find_moments(const struct sb_level *level, struct sb_moments *moments);

/* Returns the mean product of two linear combinations of the fields. */
double sb_mean_product(const struct sb_moments *moments, const double *one, const double *other);

#endif
