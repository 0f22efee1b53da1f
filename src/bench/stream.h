/* Benchmarks a command that runs as a stream. Each rank holds its whole part of the data on the
 * device, as one block. */
#ifndef SB_BENCH_STREAM_H
#define SB_BENCH_STREAM_H

#include "src/bench/bench.h"
#include "src/run/stream/stream.h"

/* A trial says how to make a benchmark's input, and how to check its result. */
struct sb_trial {
    /* Makes a range of the input's elements in host memory. The input is the stream's first
     * operand. If this is NULL, the elements are sb_trial_value(). */
    void (*make)(const void *context, struct sb_range elements, void *to);
    /* Returns the relative error of a block's result, or a negative number if it cannot be
     * found. */
    double (*error)(const void *context, const struct sb_block_buffers *buffers);
    const void *context;
    double tolerance; /* If not 0, the error is in pixels, and may be as large as this. */
    /* If not NULL, this takes the place of `make` for the run that is checked. */
    void (*make_last)(const void *context, struct sb_range elements, void *to);
};

/* Collective. Times the stream's `block`, and its `prepare` too if the state is a result. Before
 * the last run, sb_poison() fills the results and the scratch memory. That run must overwrite every
 * element of a result. */
void sb_bench_stream(struct sb_job *job, struct sb_bench *bench, const struct sb_stream *stream,
                     struct sb_trial trial);

/* Fills memory with bytes that no right result has. As floats, they are about 3e26. */
void sb_poison(const struct sb_device *device, void *memory, int64_t bytes);

/* Returns a copy of device memory on the host. The caller frees it. */
void *sb_fetch(const struct sb_device *device, const void *memory, int64_t bytes);

/* Returns real number `index` of a random input. The type `element` holds the value exactly. */
double sb_trial_value(enum sb_element element, int64_t index);

/* Returns the index of sample number `sample` among `count` things. The samples include the first
 * and the last thing. */
int64_t sb_sample_at(int sample, int64_t count);

/* Returns the relative L2 error of `samples` elements of an operand, against the values of
 * `expected`. */
double sb_sampled_error(const struct sb_block_buffers *buffers, int operand,
                        enum sb_element element, int samples,
                        double (*expected)(const void *context, int64_t index),
                        const void *context);

/* Collective. Records the worst of the ranks' errors, or ends the benchmark if that is too
 * large. */
void sb_accept_worst(struct sb_bench *bench, double error);

/* Collective. If --io is given, times writing each rank's `elements` of an array to a file and
 * reading them back. */
void sb_bench_elements(struct sb_job *job, struct sb_bench *bench, enum sb_element element,
                       struct sb_range elements, void *data);

#endif
