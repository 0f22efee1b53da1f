/* The benchmark of a stream: each rank holds its whole share on the device, as one block. */
#ifndef SB_BENCH_STREAM_H
#define SB_BENCH_STREAM_H

#include "src/bench/bench.h"
#include "src/run/stream/stream.h"

struct sb_trial {
    /* Makes elements of the input, which is the first operand, in host memory. If NULL, they are
     * sb_trial_value(). */
    void (*make)(const void *context, struct sb_range elements, void *to);
    /* The relative error of a block's result; negative if it cannot be told. */
    double (*error)(const void *context, const struct sb_block_buffers *buffers);
    const void *context;
    double tolerance; /* If not 0, the error is in pixels, and may be as large as this. */
    /* If not NULL, this takes the place of `make` for the run that is checked. */
    void (*make_last)(const void *context, struct sb_range elements, void *to);
};

/* Collective. Times `block`, and `prepare` too if the state is a result. Before the last run, the
 * results and the scratch are poisoned, and that run must overwrite every element of a result. */
void sb_bench_stream(struct sb_job *job, struct sb_bench *bench, const struct sb_stream *stream,
                     struct sb_trial trial);

/* Fills memory with bytes that no right result has: as floats, they are about 3e26. */
void sb_poison(const struct sb_device *device, void *memory, int64_t bytes);

/* A copy of device memory on the host, to be freed. */
void *sb_fetch(const struct sb_device *device, const void *memory, int64_t bytes);

/* Random input: real number `index` of an array, which `element` holds exactly. */
double sb_trial_value(enum sb_element element, int64_t index);

/* The place of sample `sample` among `count` things. The first and the last are among them. */
int64_t sb_sample_at(int sample, int64_t count);

/* The relative L2 error of some elements of an operand, against what they should be. */
double sb_sampled_error(const struct sb_block_buffers *buffers, int operand,
                        enum sb_element element, int samples,
                        double (*expected)(const void *context, int64_t index),
                        const void *context);

/* Collective. Notes the worst of the ranks' errors, or ends the benchmark. */
void sb_accept_worst(struct sb_bench *bench, double error);

/* Collective. With --io, sends each rank's `elements` of an array through a file and back. */
void sb_bench_elements(struct sb_job *job, struct sb_bench *bench, enum sb_element element,
                       struct sb_range elements, void *data);

#endif
