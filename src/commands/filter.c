/* splitbox filter: transforms a field, multiplies its modes by a filter, and transforms it back.
 * The spectrum stays in the ranks' memory, and is never written. */
#include "src/commands/filter.h"

#include <math.h>
#include <stdlib.h>

#include "src/base/allocation.h"
#include "src/base/error.h"
#include "src/cli/command.h"
#include "src/commands/shared/box_options.h"
#include "src/commands/table.h"
#include "src/io/input_attributes.h"
#include "src/io/input_geometry.h"
#include "src/methods/fourier/filtering.h"
#include "src/run/array/boxes.h"
#include "src/run/finite.h"
#include "src/run/idle.h"
#include "src/run/inputs.h"
#include "src/run/outputs.h"
#include "src/run/voxel_options.h"

#define FIELD(name) offsetof(struct sb_filter_options, name)

static const struct sb_option options[] = {
    {"gaussian", SB_REAL, FIELD(gaussian), "SIGMA", .high = 1e9,
     .help = "Blur with a Gaussian of this standard deviation, in cells. Default: none."},
    {"lowpass", SB_REAL, FIELD(lowpass), "F", .high = 1,
     .help = "Keep the frequencies up to F, in cycles per cell. The Nyquist frequency is 0.5. "
             "Default: all."},
    {"highpass", SB_REAL, FIELD(highpass), "F", .high = 1,
     .help = "Keep the frequencies above F, in cycles per cell. Default: all."},
    {"convolve", SB_ARRAY, FIELD(convolve), "KERNEL",
     .help = "Convolve with this small array. Along an axis of length n, its centre is at index n "
             "// 2. Default: none."},
    {"tophat", SB_REAL, FIELD(tophat), "R", .high = 1e9,
     .help = "Average over a ball, a disc or a line of this radius, in cells. Default: none."},
    {"inverse-laplacian", SB_FLAG, FIELD(inverse_laplacian), .is_later_flag = true,
     .help = "Solve Poisson's equation, with lengths in cells. The result has a mean of 0."},
    {"derivative", SB_REAL, FIELD(derivative), "AXIS", .low = -SB_MAX_AXES, .high = SB_MAX_AXES - 1,
     .whole = true,
     .help = "Differentiate along this axis of the input, with lengths in cells. The first axis is "
             "0, and the last is -1. Default: none."},
    SB_DIMS_OPTION(FIELD(dims)),
    SB_PRECISION_OPTION(FIELD(precision)),
    SB_DISTRIBUTION_OPTIONS(FIELD(distribution)),
    {0},
};

struct sb_filter sb_describe_filter(const struct sb_step *step)
{
    const struct sb_filter_options *opt = step->options;
    return (struct sb_filter){
        .sigma = opt->gaussian,
        .above = sb_given(&step->settings, &opt->highpass) ? opt->highpass : -1,
        .upto = sb_given(&step->settings, &opt->lowpass) ? opt->lowpass : INFINITY,
        .tophat = opt->tophat,
        .inverse_laplacian = opt->inverse_laplacian,
        .differentiates = sb_given(&step->settings, &opt->derivative),
    };
}

static void check(const struct sb_step *step)
{
    const struct sb_filter_options *opt = step->options;
    sb_check_box_step(step, &opt->distribution);
    struct sb_filter filter = sb_describe_filter(step);
    if (filter.above >= filter.upto)
        sb_refuse("--highpass %g and --lowpass %g: leave no frequency; to keep a band, set "
                  "--highpass below --lowpass",
                  filter.above, filter.upto);
    bool has_band = filter.above >= 0 || isfinite(filter.upto);
    bool blurs =
        sb_given(&step->settings, &opt->gaussian) || sb_given(&step->settings, &opt->tophat);
    if (!has_band && !blurs && !opt->convolve && !sb_has_operators(&filter))
        sb_refuse("%s: needs --gaussian, --tophat, --lowpass, --highpass, --convolve, "
                  "--inverse-laplacian or --derivative",
                  step->origin);
}

/* Which axis of a struct sb_grid an axis of the array is. */
static int derivative_axis(int axis, const struct sb_shape *shape, int dims, const char *name)
{
    int from_end = axis < 0 ? -axis : shape->axes - axis;
    if (from_end < 1 || from_end > shape->axes)
        sb_refuse("--derivative %d: %s has no such axis: it is %s, and its first axis is 0", axis,
                  name, sb_shape_text(shape).text);
    if (from_end > dims)
        sb_refuse("--derivative %d: that axis of %s is a batch axis, since only the last %d are "
                  "filtered; see --dims",
                  axis, name, dims);
    return from_end == 1 ? 2 : dims - from_end;
}

struct sb_problem sb_describe_filtering(struct sb_filter_options *opt, const struct sb_shape *shape,
                                        const char *name, struct sb_filter *filter)
{
    struct sb_problem problem = sb_problem_for(shape, &opt->dims, name);
    problem.precision = opt->precision;
    problem.real = problem.forward = problem.inverse = true;
    sb_require_grid(&problem, name);
    filter->dims = problem.dims;
    if (filter->differentiates)
        filter->axis = derivative_axis((int)opt->derivative, shape, problem.dims, name);
    return problem;
}

static struct sb_filter_kernel open_filter_kernel(struct sb_job *job, const char *location,
                                                  const struct sb_problem *problem)
{
    struct sb_filter_kernel kernel = {sb_open_named_input(job, location, NULL), {1, 1, 1}};
    sb_require_real(job, kernel.input);
    const struct sb_shape *given = sb_input_shape(kernel.input);
    /* A text table always has two axes, so those of length 1 may be surplus. */
    struct sb_shape shape = {0};
    for (int axis = 0; axis < given->axes; axis++) {
        if (given->length[axis] > 1 || shape.axes + given->axes - axis <= problem->dims)
            shape.length[shape.axes++] = given->length[axis];
    }
    if (shape.axes != problem->dims)
        sb_refuse("--convolve: %s is %s, and the filter is %d-D; match them with --dims",
                  sb_input_name(kernel.input), sb_shape_text(given).text, problem->dims);
    for (int axis = 0; axis < shape.axes; axis++) {
        if (shape.length[axis] > problem->length[axis])
            sb_refuse("--convolve: %s is %s, which is larger than the input",
                      sb_input_name(kernel.input), sb_shape_text(given).text);
        kernel.length[axis == shape.axes - 1 ? 2 : axis] = (int)shape.length[axis];
    }
    kernel.bytes = sb_shape_size(&shape) * sb_real_bytes(problem->precision);
    return kernel;
}

static void filter_input(struct sb_job *job, struct sb_input *input, const struct sb_plan *plan,
                         struct sb_filter filter, const struct sb_filter_kernel *kernel)
{
    const struct sb_layout *layout = &plan->layouts[0];
    struct sb_number number = {layout->problem.precision, false};
    struct sb_box *box = sb_open_box(job->boxes, layout);
    for (bool first = true; sb_box_next_round(box); first = false) {
        if (first && kernel->input)
            filter.response =
                sb_make_response(&job->owner, box, layout, kernel,
                                 sb_read_whole(&job->owner, &job->report, kernel->input, number));
        sb_read_box(&job->report, box, input, number);
        sb_filter_box(box, &layout->problem, filter);
        sb_write_box(&job->report, box, job->output, 0, 0);
    }
}

static void name_units(struct sb_job *job, const struct sb_input *input,
                       const struct sb_filter *filter)
{
    int cells = 2 * filter->inverse_laplacian - filter->differentiates;
    char *units = sb_input_attribute(input, "units");
    if (units && cells != 0) {
        char *product = sb_format("(%s) cell^%d", units, cells);
        free(units);
        units = product;
    }
    if (units)
        sb_output_set_text(job->output, "filtered", "units", units);
    free(units);
}

static void run(struct sb_job *job)
{
    struct sb_filter_options *opt = job->step->options;
    struct sb_input *input = sb_open_input(job, 0);
    const struct sb_shape *shape = sb_input_shape(input);
    sb_require_real(job, input);
    sb_suit_input(job, input, &opt->dims, &opt->precision);
    struct sb_filter filter = sb_describe_filter(job->step);
    struct sb_problem problem = sb_describe_filtering(opt, shape, sb_input_name(input), &filter);
    sb_expect_space(job, input, problem.dims);
    /* The highest frequency is in a corner of the spectrum, at Nyquist's on every axis. */
    if (opt->lowpass > 0.5 * sqrt((double)opt->dims))
        sb_warn_of_idle(job, "lowpass", "above the input's highest frequency; 0.5 is Nyquist's");
    struct sb_filter_kernel kernel = {0};
    if (opt->convolve)
        kernel = open_filter_kernel(job, opt->convolve, &problem);
    if (filter.sigma > 0 || filter.above > 0 || isfinite(filter.upto) || filter.tophat > 0 ||
        filter.inverse_laplacian)
        sb_warn_of_uneven_voxels(
            job, input, problem.dims,
            "the filter covers a longer physical distance along some axes than along others");
    struct sb_plan plan =
        sb_plan_filtering(job->boxes, &problem, &filter, &kernel, &opt->distribution);
    enum sb_element element = sb_element_of((struct sb_number){opt->precision, false});
    struct sb_dataset result = {"filtered", *shape, element, .geometry = sb_input_geometry(input)};
    sb_begin_output(job, &result, 1);
    name_units(job, input, &filter);
    if (sb_is_dry_run(job))
        return;
    filter_input(job, input, &plan, filter, &kernel);
}

const struct sb_command sb_filter_command = {
    .name = "filter",
    .summary = "Blurs, band-passes, convolves or differentiates periodic data.",
    .usage = "INPUT -o OUT.h5 [options]",
    .description = "Filters a real image, a volume or a batch of them, and writes /filtered. The "
                   "data is treated as periodic, so each edge wraps around to the opposite one. If "
                   "you give several filters, all of them are applied.",
    .inputs = 1,
    .keeps_grid = true,
    .options = options,
    .options_bytes = sizeof(struct sb_filter_options),
    .check = check,
    .run = run,
};
