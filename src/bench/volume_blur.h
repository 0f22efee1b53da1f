/* The benchmark of blur and deblur with --dims 3. */
#ifndef SB_BENCH_VOLUME_BLUR_H
#define SB_BENCH_VOLUME_BLUR_H

#include "src/bench/bench.h"

/* Returns the shape of the blur kernel for volumes of the benchmark's shape. It is not
 * collective. */
struct sb_shape sb_bench_volume_kernel(const struct sb_bench *bench);

void sb_time_volume_blur(struct sb_job *job, struct sb_bench *bench);

#endif
