/* The benchmarks of the commands for image stacks. Every function is collective. */
#ifndef SB_BENCH_STACKS_H
#define SB_BENCH_STACKS_H

#include "src/bench/bench.h"
#include "src/methods/stacks/convolution.h"
#include "src/methods/stacks/patching.h"
#include "src/methods/switching/search.h"
#include "src/methods/watershed/flood.h"

/* The stack to use. The standard one has frames of 1024 x 1024: `gpu_frames` on a GPU, and an
 * eighth of that on the CPU. */
struct sb_stack sb_bench_stack(const struct sb_job *job, struct sb_bench *bench, int64_t gpu_frames,
                               enum sb_element element);

/* The standard shape of dic and blur: frames of 2048 x 2048, 64 on a GPU and 2 on the CPU. */
struct sb_shape sb_large_frames(const struct sb_job *job);

void sb_bench_convolution(struct sb_job *job, struct sb_bench *bench,
                          struct sb_convolution *convolution);
void sb_bench_sobel(struct sb_job *job, struct sb_bench *bench, const struct sb_stream *stream,
                    const struct sb_stack *stack, struct sb_sobel sobel);
void sb_bench_patching(struct sb_job *job, struct sb_bench *bench, struct sb_patching *patching);
void sb_bench_switching(struct sb_job *job, struct sb_bench *bench, struct sb_switching *switching);
void sb_bench_watershed(struct sb_job *job, struct sb_bench *bench, struct sb_watershed *watershed);

#endif
