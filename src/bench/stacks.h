/* The standard sizes in the benchmarks of the commands for image stacks. */
#ifndef SB_BENCH_STACKS_H
#define SB_BENCH_STACKS_H

#include "src/bench/bench.h"
#include "src/methods/stacks/stack.h"

/* Returns the stack to use. The standard one has frames of 1024 x 1024. There are `gpu_frames` of
 * them on a GPU, and an eighth as many on the CPU. */
struct sb_stack sb_bench_stack(const struct sb_job *job, struct sb_bench *bench, int64_t gpu_frames,
                               enum sb_element element);

/* Does the same for a command with --dims, whose value is `dims`. The standard volume is a cube
 * with a side of 1024 on a GPU, and of 256 on the CPU. */
struct sb_stack sb_bench_images(const struct sb_job *job, struct sb_bench *bench, int64_t dims,
                                int64_t gpu_frames, enum sb_element element);

/* Returns the standard shape for dic and blur. It has frames of 2048 x 2048, 64 of them on a GPU
 * and 2 on the CPU. */
struct sb_shape sb_large_frames(const struct sb_job *job);

#endif
