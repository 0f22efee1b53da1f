/* The benchmarks of filter and power. Collective. */
#ifndef SB_BENCH_FOURIER_H
#define SB_BENCH_FOURIER_H

#include "src/bench/bench.h"
#include "src/methods/fourier/filtering.h"

/* Of the filter, only a Gaussian can be checked. */
void sb_bench_filter(struct sb_job *job, struct sb_bench *bench, struct sb_problem problem,
                     struct sb_filter filter, enum sb_transport transport);

/* Checks every shell against the sums over a known spectrum. */
void sb_bench_power(struct sb_job *job, struct sb_bench *bench, enum sb_transport transport);

#endif
