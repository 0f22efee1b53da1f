/* The framework of `splitbox bench`, which times a command on data that is already on the
 * device. */
#ifndef SB_BENCH_H
#define SB_BENCH_H

#include "src/run/job.h"

/* A speed to report beside the time. */
struct sb_rate {
    const char *key, *unit; /* NULL for none. */
    double work;            /* The work of one run. */
};

struct sb_bench {
    /* The options. If a shape is empty, the command's benchmark sets it to a standard size. */
    struct sb_shape shape, size, grid;
    int64_t repeat, ranks;
    bool json, dry_run, cross;
    const char *io, *molecules, *save_molecules;

    /* The results. The seconds are those of the slowest rank, one for each timed run. */
    double *seconds, *exchange_seconds;
    double write_seconds, read_seconds;
    struct sb_rate rate;
    double error;          /* Negative if nothing could be checked. */
    const char *unchecked; /* A part of the timed work that has no check, or NULL. */

    /* The run that is under way. */
    int64_t runs_begun;
    bool is_last;
    /* The time, and the seconds spent in exchanges, when the clock was last started. */
    double started, exchanged;
};

extern const struct sb_option sb_bench_options[];

/* Refuses those of the options that cannot act on this command. */
void sb_check_bench_options(const char *command, const struct sb_bench *bench);

/* Collective. Runs the benchmark of the job's command and prints the result. */
void sb_run_bench(struct sb_job *job, struct sb_bench *bench);

/* Returns the shape to use. If the user has given none, it is a cube whose side is `gpu_side` on a
 * GPU, and 256 on the CPU. */
const struct sb_shape *sb_bench_shape(const struct sb_job *job, struct sb_bench *bench,
                                      int64_t gpu_side);

/* The remaining functions serve the benchmarks of the commands, and are all collective. */

/* Begins the next run, and returns false after the last one:
 *
 *     while (sb_bench_next(bench)) {
 *         if (bench->is_last)
 *             give it new data, or spoil what the earlier runs have left;
 *         sb_bench_start(job, bench);
 *         work;
 *         sb_bench_stop(job, bench);
 *         if (bench->is_last)
 *             check the result;
 *     }
 *
 * The first run makes the plans, and its time is dropped. The last one is timed like the others. */
bool sb_bench_next(struct sb_bench *bench);

/* Start and stop the clock, once the device is idle. A run may do so several times, in order to
 * check a result that its next stage overwrites. */
void sb_bench_start(const struct sb_job *job, struct sb_bench *bench);
void sb_bench_stop(const struct sb_job *job, struct sb_bench *bench);

/* Records a relative error. If the error is too large for the precision, the benchmark fails with
 * the message that `what` is wrong. */
void sb_bench_accept(struct sb_bench *bench, double error, enum sb_precision precision,
                     const char *what);

/* Refuses a plan that does not hold its whole batch at once. */
void sb_bench_require_one_round(const struct sb_plan *plan);

/* Opens the plan's box, and starts its only round. Refuses a plan that does not hold its whole
 * batch at once. */
struct sb_box *sb_bench_open_box(struct sb_job *job, const struct sb_plan *plan);

/* A temporary file with one dataset, in the folder that --io names. The job removes the file. */
struct sb_scratch_file {
    const char *path;
    struct sb_output *output;
};

struct sb_scratch_file sb_bench_create_file(struct sb_job *job, const struct sb_bench *bench,
                                            const struct sb_shape *shape, enum sb_element element);

/* If --io is given, times writing the box's field to a file and reading it back. */
void sb_bench_file(struct sb_job *job, struct sb_bench *bench, struct sb_box *box,
                   const struct sb_shape *shape, struct sb_number number);

#endif
