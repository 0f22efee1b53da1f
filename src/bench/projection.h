/* Projects a real field onto a product of three vectors. The result is one number that depends on
 * every cell, so a benchmark can use it to check a whole box. */
#ifndef SB_BENCH_PROJECTION_H
#define SB_BENCH_PROJECTION_H

#include <complex.h>

#include "src/bench/bench.h"

struct sb_projection {
    double complex sum; /* The sum of each cell times its three weights. */
    double rms;         /* The root mean square of the cells. */
};

/* Collective. The box holds floats in natural order. There is a vector of weights for each axis. */
struct sb_projection sb_project(struct sb_box *box, const int64_t cells[3],
                                double complex *const weights[3]);

#endif
