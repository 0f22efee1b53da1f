/* The benchmarks of the commands for signals and tables. Every function is collective. */
#ifndef SB_BENCH_TABLES_H
#define SB_BENCH_TABLES_H

#include "src/bench/bench.h"
#include "src/methods/elements/operator.h"
#include "src/methods/lingo/search.h"
#include "src/methods/signal/resampler.h"

/* It makes the matrix and the scales. */
void sb_bench_operator(struct sb_job *job, struct sb_bench *bench, struct sb_operator op);

void sb_bench_resampler(struct sb_job *job, struct sb_bench *bench, struct sb_resampler *resampler);

/* It opens the molecules. */
void sb_bench_lingo(struct sb_job *job, struct sb_bench *bench, struct sb_lingo *lingo,
                    struct sb_molecule_columns columns);

#endif
