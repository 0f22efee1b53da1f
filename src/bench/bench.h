/* splitbox bench: a command's time on data that is already on the device. */
#ifndef SB_BENCH_H
#define SB_BENCH_H

#include "src/job/job.h"

struct sb_bench {
    /* The options. A command puts its standard size into an empty shape. */
    struct sb_shape shape;
    int64_t repeat;
    bool json;
    const char *io;

    /* The results, which a command fills in: seconds of the slowest rank, one for each repeat. */
    double *seconds, *exchange_seconds;
    double write_seconds, read_seconds;
    double error;
};

extern const struct sb_option sb_bench_options[];

/* Collective. Runs the benchmark of the job's command and prints the result. */
void sb_run_bench(struct sb_job *job, struct sb_bench *bench);

/* Collective. Times a forward and an inverse transform, unscaled, the spectrum left transposed. */
void sb_bench_box(struct sb_job *job, struct sb_bench *bench, struct sb_problem problem,
                  enum sb_transport transport);

#endif
