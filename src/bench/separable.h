/* Random test data of any size whose transform is known everywhere.
 *
 * The field is separable: it is the product of one random vector for each axis and a random weight
 * for each item. So its spectrum is the product of the vectors' spectra, which are computed in
 * double precision. */
#ifndef SB_SEPARABLE_H
#define SB_SEPARABLE_H

#include "src/bench/bench.h"
#include "src/bench/chirp.h"

/* The field or its spectrum. Leading axes that the problem lacks have length 1. */
struct sb_separable {
    struct sb_number number;
    int64_t length[SB_MAX_DIMS];
    double (*factors[SB_MAX_DIMS])[2];
    struct sb_chirp_line *chirp; /* If not NULL, it replaces the last factor. */
};

/* Makes a field and its spectrum, which are the same on every rank. Each value of `draw` gives
 * other data. */
void sb_separable_create(const struct sb_problem *problem, int draw, struct sb_separable *field,
                         struct sb_separable *spectrum);
/* Does the same, but a long line becomes a chirp (see chirp.h), since no rank could hold its
 * vector. A field with a chirp cannot be blurred. */
void sb_separable_create_large(const struct sb_problem *problem, int draw,
                               struct sb_separable *field, struct sb_separable *spectrum);
void sb_separable_destroy(struct sb_separable *array);

/* Blurs a field together with its spectrum. */
void sb_separable_blur(struct sb_separable *field, struct sb_separable *spectrum, double sigma);

/* Returns the weight by which a whole item is multiplied. */
double sb_separable_weight(int64_t item);

void sb_separable_load(const struct sb_separable *array, struct sb_box *box);

/* Fills the box with the field of the first draw, for the runs that are not checked. */
void sb_load_first_draw(const struct sb_problem *problem, struct sb_box *box);

/* Collective. Returns the relative L2 error of the box's data against `array`. The data must be in
 * natural order. */
double sb_separable_error(const struct sb_separable *array, struct sb_box *box);

/* Returns a random number in [-1, 1) that depends only on the arguments. `stream` must be below
 * 16. */
double sb_random_at(int stream, int64_t index);

#endif
