/* splitbox smooth: smooths each frame or volume, as SciPy's gaussian_filter does. */
#include "src/commands/smooth.h"

#include "src/base/error.h"
#include "src/cli/command.h"
#include "src/commands/shared/stack.h"
#include "src/commands/table.h"
#include "src/run/idle.h"

#define FIELD(name) offsetof(struct sb_smooth_options, name)

static const struct sb_option options[] = {
    {"sigma", SB_REALS, FIELD(sigma), "S|Y,X|Z,Y,X", .high = 1000, .required = true,
     .help = "The standard deviation of the Gaussian, in pixels. The Gaussian is cut off at 4 "
             "standard deviations."},
    SB_IMAGE_DIMS_OPTION(FIELD(dims)),
    {0},
};

static void check_count(const struct sb_reals *sigma, int64_t dims)
{
    if (dims == 3 && sigma->count > 1 && sigma->count != 3)
        sb_refuse("--sigma: has %d values, and a volume needs S or Z,Y,X", sigma->count);
    if (dims != 3 && sigma->count > 2)
        sb_refuse("--sigma: has %d values, and a frame needs S or Y,X; Z,Y,X needs --dims 3",
                  sigma->count);
}

static void check(const struct sb_step *step)
{
    const struct sb_smooth_options *opt = step->options;
    check_count(&opt->sigma, opt->dims);
}

struct sb_stack_convolution sb_describe_gaussian(const struct sb_reals *sigma,
                                                 struct sb_stack stack)
{
    check_count(sigma, stack.dims);
    struct sb_stack_convolution gaussian = {stack, SB_GAUSSIAN};
    for (int i = 0; i < sb_min(stack.dims, SB_IMAGE_AXES); i++)
        gaussian.sigma[SB_X_AXIS - i] = sigma->values[sb_max(0, sigma->count - 1 - i)];
    return gaussian;
}

static bool has_idle_sigma(const struct sb_stack_convolution *gaussian)
{
    bool is_idle = false;
    for (enum sb_image_axis axis = 0; axis < SB_IMAGE_AXES; axis++)
        is_idle |= gaussian->sigma[axis] > 0 && sb_taps_along(gaussian, axis) == 1;
    return is_idle;
}

static void run(struct sb_job *job)
{
    const struct sb_smooth_options *opt = job->step->options;
    struct sb_stack_convolution gaussian =
        sb_describe_gaussian(&opt->sigma, sb_open_images(job, opt->dims));
    if (has_idle_sigma(&gaussian))
        sb_warn_of_idle(job, "sigma", "below 0.125, where the Gaussian is cut off within a pixel");
    if (opt->sigma.count > 1)
        sb_warn_of_axis_order(job, &gaussian.stack, "the values of --sigma");
    struct sb_stream stream = sb_convolution_stream(&gaussian);
    if (opt->dims == 3)
        sb_fit_volume_stream(&job->resources, &stream);
    sb_write_filtered(job, &gaussian.stack, &stream, "smoothed");
}

const struct sb_command sb_smooth_command = {
    .name = "smooth",
    .summary = "Smooths each frame or volume with a Gaussian.",
    .usage = "STACK --sigma S -o OUT.h5 [options]",
    .description =
        "Smooths each frame or volume as SciPy's gaussian_filter does, and writes /smoothed. The "
        "image is extended by repeating its edge pixels. An axis whose sigma is 0 is not smoothed.",
    .inputs = 1,
    .keeps_grid = true,
    .options = options,
    .options_bytes = sizeof(struct sb_smooth_options),
    .check = check,
    .run = run,
};
