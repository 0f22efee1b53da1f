/* The benchmarks of psf, blur and deblur. Both are collective. */
#ifndef SB_BENCH_BLUR_H
#define SB_BENCH_BLUR_H

#include "src/bench/stacks.h"
#include "src/methods/blur/blur.h"
#include "src/methods/blur/shake.h"

/* With a sharp lens. */
void sb_bench_basis(struct sb_job *job, struct sb_bench *bench, struct sb_shake *shake);

/* With random kernels. With iterations it is deblur, whose first and last ones are checked. */
void sb_bench_blur(struct sb_job *job, struct sb_bench *bench, int64_t iterations,
                   enum sb_lucy_start start);

#endif
