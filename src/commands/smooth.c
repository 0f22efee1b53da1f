/* splitbox smooth: SciPy's gaussian_filter of each frame. */
#include "src/bench/stacks.h"
#include "src/commands/command.h"

struct options {
    double sigma;
};

static const struct sb_option options[] = {
    {"sigma", SB_REAL, offsetof(struct options, sigma), "S", .low = 0, .high = 1000,
     .help = "The Gaussian's standard deviation, in pixels. It is cut off at 4 S."},
    {0},
};

static void check(const struct sb_step *step)
{
    const struct options *opt = step->options;
    if (!sb_given(&step->settings, &opt->sigma))
        sb_refuse("%s: needs --sigma, the width of the Gaussian in pixels", step->origin);
}

static void run(struct sb_job *job)
{
    const struct options *opt = job->step->options;
    struct sb_convolution gaussian = {sb_open_stack(job), SB_GAUSSIAN, opt->sigma};
    struct sb_stream stream = sb_convolution_stream(&gaussian);
    sb_write_filtered(job, &gaussian.stack, &stream, "smoothed");
}

static void bench(struct sb_job *job, struct sb_bench *bench)
{
    const struct options *opt = job->step->options;
    double sigma = sb_given(&job->step->settings, &opt->sigma) ? opt->sigma : 2;
    struct sb_convolution gaussian = {sb_bench_stack(job, bench, 256, SB_FLOAT32), SB_GAUSSIAN,
                                      sigma};
    sb_bench_convolution(job, bench, &gaussian);
}

const struct sb_command sb_smooth_command = {
    .name = "smooth",
    .summary = "A Gaussian blur of each frame.",
    .usage = "STACK -o OUT.h5 --sigma S [options]",
    .description =
        "Writes SciPy's gaussian_filter of each frame to /smoothed. Pixels beyond the edge\n"
        "repeat the edge.\n",
    .inputs = 1,
    .options = options,
    .options_bytes = sizeof(struct options),
    .check = check,
    .run = run,
    .bench = bench,
};
