/* Random data of any size whose transform is known everywhere.
 *
 * The field is a product of one random vector for each axis and a random weight for each item, so
 * its spectrum is the product of the vectors' spectra, which are taken in double precision. */
#ifndef SB_SEPARABLE_H
#define SB_SEPARABLE_H

#include "mpi/layout.h"
#include "mpi/transfer.h"

/* The field or its spectrum. Leading axes that the problem lacks have length 1. */
struct sb_separable {
    struct sb_number number;
    int64_t length[SB_MAX_DIMS];
    double (*factors[SB_MAX_DIMS])[2];
};

/* The same on every rank. */
void sb_separable_create(const struct sb_problem *problem, struct sb_separable *field,
                         struct sb_separable *spectrum);
void sb_separable_destroy(struct sb_separable *array);

void sb_separable_fill(const struct sb_separable *array, struct sb_block block);

/* Adds the squares of the block's errors to sums[0], and those of the right values to sums[1]. */
void sb_separable_compare(const struct sb_separable *array, struct sb_block block, double sums[2]);

#endif
