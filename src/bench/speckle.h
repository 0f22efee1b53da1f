/* The benchmark of dic, on speckle whose motion is known. */
#ifndef SB_BENCH_SPECKLE_H
#define SB_BENCH_SPECKLE_H

#include "src/bench/stacks.h"
#include "src/methods/dic/dic.h"

/* Collective. The motions must have been chosen. The error is in pixels: the worst of the whole
 * frames at their corners, or else the root mean square of the subsets. */
void sb_bench_dic(struct sb_job *job, struct sb_bench *bench, struct sb_dic *dic, int most_levels);

#endif
