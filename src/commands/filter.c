/* splitbox filter: forward, multiply, inverse, with the spectrum never leaving the ranks. */
#include "src/commands/filter.h"

#include <math.h>

#include "src/base/error.h"
#include "src/cli/command.h"
#include "src/commands/table.h"
#include "src/methods/fourier/filtering.h"
#include "src/run/array/boxes.h"
#include "src/run/idle.h"

#define FIELD(name) offsetof(struct sb_filter_options, name)

static const struct sb_option options[] = {
    {"gaussian", SB_REAL, FIELD(gaussian), "SIGMA", .high = 1e9,
     .help = "Blur with a Gaussian of this standard deviation, in cells. Default: none."},
    {"lowpass", SB_REAL, FIELD(lowpass), "F", .high = 1,
     .help = "Keep the frequencies up to F, in cycles a cell; 0.5 is Nyquist. Default: all."},
    {"highpass", SB_REAL, FIELD(highpass), "F", .high = 1,
     .help = "Keep the frequencies above F, in cycles a cell. Default: all."},
    {"convolve", SB_ARRAY, FIELD(convolve), "KERNEL",
     .help = "Convolve with this small array, centred on its element shape // 2. Default: none."},
    SB_DIMS_OPTION(FIELD(dims)),
    SB_PRECISION_OPTION(FIELD(precision)),
    SB_TRANSPORT_OPTION(FIELD(transport)),
    {0},
};

struct sb_filter sb_describe_filter(const struct sb_step *step)
{
    const struct sb_filter_options *opt = step->options;
    return (struct sb_filter){
        .sigma = opt->gaussian,
        .above = sb_given(&step->settings, &opt->highpass) ? opt->highpass : -1,
        .upto = sb_given(&step->settings, &opt->lowpass) ? opt->lowpass : INFINITY,
    };
}

static void check(const struct sb_step *step)
{
    const struct sb_filter_options *opt = step->options;
    struct sb_filter filter = sb_describe_filter(step);
    if (filter.above >= filter.upto)
        sb_refuse("--highpass %g and --lowpass %g: leave no frequency; a band has --highpass below "
                  "--lowpass",
                  filter.above, filter.upto);
    bool has_band = filter.above >= 0 || isfinite(filter.upto);
    if (!has_band && !opt->convolve && !sb_given(&step->settings, &opt->gaussian))
        sb_refuse("%s: needs --gaussian, --lowpass, --highpass or --convolve", step->origin);
}

struct sb_problem sb_describe_filtering(struct sb_filter_options *opt, const struct sb_shape *shape,
                                        const char *name)
{
    struct sb_problem problem = sb_problem_for(shape, &opt->dims, name);
    problem.precision = opt->precision;
    problem.real = problem.forward = problem.inverse = true;
    sb_require_grid(&problem, name);
    return problem;
}

static void run(struct sb_job *job)
{
    struct sb_filter_options *opt = job->step->options;
    struct sb_input *input = sb_open_input(job, 0);
    const struct sb_shape *shape = sb_input_shape(input);
    sb_require_real(job, input);
    sb_suit_input(job, input, &opt->dims, &opt->precision);
    struct sb_problem problem = sb_describe_filtering(opt, shape, sb_input_name(input));
    /* The highest frequency is in a corner of the spectrum, at Nyquist's on every axis. */
    if (opt->lowpass > 0.5 * sqrt((double)opt->dims))
        sb_warn_of_idle(job, "lowpass", "above the input's highest frequency; 0.5 is Nyquist's");
    struct sb_filter_kernel kernel = {0};
    if (opt->convolve)
        kernel = sb_open_filter_kernel(job, opt->convolve, &problem);
    struct sb_plan plan = sb_plan_filtering(job, &problem, &kernel, opt->transport);
    enum sb_element element = sb_element_of((struct sb_number){opt->precision, false});
    if (!sb_begin_output(job, &(struct sb_dataset){"filtered", *shape, element}, 1))
        return;

    sb_copy_attribute(job, input, "filtered", "units");
    sb_filter_input(job, input, &plan, sb_describe_filter(job->step), &kernel);
}

const struct sb_command sb_filter_command = {
    .name = "filter",
    .summary = "Periodic blurring, band-passing and convolution.",
    .usage = "INPUT -o OUT.h5 [options]",
    .description = "Filters a real image, volume or batch as if it were periodic, and writes\n"
                   "/filtered. The filters that are given are all applied.\n",
    .inputs = 1,
    .keeps_grid = true,
    .options = options,
    .options_bytes = sizeof(struct sb_filter_options),
    .check = check,
    .run = run,
};
