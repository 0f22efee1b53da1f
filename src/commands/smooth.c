/* splitbox smooth: SciPy's gaussian_filter of each frame. */
#include "src/commands/smooth.h"

#include "src/cli/command.h"
#include "src/commands/shared/stack.h"
#include "src/commands/table.h"
#include "src/methods/stacks/convolution.h"
#include "src/run/idle.h"

static const struct sb_option options[] = {
    {"sigma", SB_REAL, offsetof(struct sb_smooth_options, sigma), "S", .high = 1000,
     .required = true,
     .help = "The Gaussian's standard deviation, in pixels. It is cut off at 4 S."},
    {0},
};

static void run(struct sb_job *job)
{
    const struct sb_smooth_options *opt = job->step->options;
    struct sb_convolution gaussian = {sb_open_stack(job), SB_GAUSSIAN, opt->sigma};
    if (opt->sigma > 0 && sb_tap_count(&gaussian) == 1)
        sb_warn_of_idle(job, "sigma", "below 0.125, where the Gaussian is cut off within a pixel");
    struct sb_stream stream = sb_convolution_stream(&gaussian);
    sb_write_filtered(job, &gaussian.stack, &stream, "smoothed");
}

const struct sb_command sb_smooth_command = {
    .name = "smooth",
    .summary = "A Gaussian blur of each frame.",
    .usage = "STACK --sigma S -o OUT.h5 [options]",
    .description =
        "Writes SciPy's gaussian_filter of each frame to /smoothed. Pixels beyond the edge\n"
        "repeat the edge.\n",
    .inputs = 1,
    .keeps_grid = true,
    .options = options,
    .options_bytes = sizeof(struct sb_smooth_options),
    .run = run,
};
