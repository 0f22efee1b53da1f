/* The table of benchmarks, with one for each command. A benchmark takes the command's options, and
 * makes up its own input. */
#ifndef SB_BENCH_TABLE_H
#define SB_BENCH_TABLE_H

#include "src/bench/bench.h"
#include "src/cli/command.h"

struct sb_benchmark {
    const struct sb_command *command;
    void (*run)(struct sb_job *job, struct sb_bench *bench); /* Collective. */
};

/* Refuses a command that has no benchmark. */
const struct sb_benchmark *sb_find_benchmark(const struct sb_command *command);

void sb_time_blur(struct sb_job *job, struct sb_bench *bench);
void sb_time_correct(struct sb_job *job, struct sb_bench *bench);
void sb_time_deposit(struct sb_job *job, struct sb_bench *bench);
void sb_time_dic(struct sb_job *job, struct sb_bench *bench);
void sb_time_distance(struct sb_job *job, struct sb_bench *bench);
void sb_time_elementop(struct sb_job *job, struct sb_bench *bench);
void sb_time_fft(struct sb_job *job, struct sb_bench *bench);
void sb_time_filter(struct sb_job *job, struct sb_bench *bench);
void sb_time_ics(struct sb_job *job, struct sb_bench *bench);
void sb_time_label(struct sb_job *job, struct sb_bench *bench);
void sb_time_lingo(struct sb_job *job, struct sb_bench *bench);
void sb_time_particles(struct sb_job *job, struct sb_bench *bench);
void sb_time_patches(struct sb_job *job, struct sb_bench *bench);
void sb_time_perturb(struct sb_job *job, struct sb_bench *bench);
void sb_time_power(struct sb_job *job, struct sb_bench *bench);
void sb_time_psf(struct sb_job *job, struct sb_bench *bench);
void sb_time_resample(struct sb_job *job, struct sb_bench *bench);
void sb_time_shift(struct sb_job *job, struct sb_bench *bench);
void sb_time_smooth(struct sb_job *job, struct sb_bench *bench);
void sb_time_sobel(struct sb_job *job, struct sb_bench *bench);
void sb_time_switchtime(struct sb_job *job, struct sb_bench *bench);
void sb_time_watershed(struct sb_job *job, struct sb_bench *bench);

#endif
