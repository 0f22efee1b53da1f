/* One number that depends on every cell of a real field in a box. */
#ifndef SB_BENCH_PROJECTION_H
#define SB_BENCH_PROJECTION_H

#include <complex.h>

#include "src/bench/bench.h"

struct sb_projection {
    double complex sum; /* Of each cell times its three weights. */
    double rms;         /* Of the cells. */
};

/* Collective. The box holds floats in natural order. There is a vector of weights for each axis. */
struct sb_projection sb_project(struct sb_box *box, const int64_t cells[3],
                                double complex *const weights[3]);

#endif
