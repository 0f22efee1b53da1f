/* splitbox convert: any input to any format that splitbox writes. */
#include <math.h>
#include <string.h>

#include "src/base/error.h"
#include "src/base/world.h"
#include "src/cli/command.h"
#include "src/commands/shared/spectrum_attributes.h"
#include "src/commands/table.h"
#include "src/io/base/planes.h"
#include "src/methods/stacks/phase.h"
#include "src/run/attributes.h"
#include "src/run/idle.h"
#include "src/run/inputs.h"
#include "src/run/outputs.h"
#include "src/run/stream/driver.h"
#include "src/run/stream/stream.h"

struct options {
    struct sb_reals axes, phase_range;
    int dtype; /* 1 + the element, or 0 for the input's. */
    const char *phase;
    bool labels;
};

#define FIELD(name) offsetof(struct options, name)

/* In the order of enum sb_element. */
static const char *const dtypes[] = {
    "same",  "bool",   "int8",    "uint8",   "int16",   "uint16",    "int32",      "uint32",
    "int64", "uint64", "float16", "float32", "float64", "complex64", "complex128", NULL};
static const char *const automatic[] = {"auto", NULL};

static const struct sb_option options[] = {
    {"axes", SB_REALS, FIELD(axes), "A,B,...", .low = -SB_MAX_AXES, .high = SB_MAX_AXES - 1,
     .whole = true,
     .help = "Reorder the axes, after --select, as numpy.transpose does. Default: as they are."},
    {"dtype", SB_CHOICE, FIELD(dtype), "TYPE", .choices = dtypes,
     .help = "A NumPy type such as uint16 or float32. Integers are rounded, and saturate."},
    {"phase", SB_ARRAY, FIELD(phase), "INPUT2",
     .help =
         "Make a complex array, with INPUT as its magnitude and this as its phase. Default: none."},
    {"phase-range", SB_REALS, FIELD(phase_range), "LOW,HIGH|auto", .choices = automatic,
     .low = -1e300, .high = 1e300,
     .help = "The phase values that mean -pi and pi; auto takes the least and the greatest. "
             "Default: radians, if the values look like it."},
    {"labels", SB_FLAG, FIELD(labels), .is_later_flag = true,
     .help = "The values name objects, so the pyramid of an .ome.zarr output subsamples them and "
             "does not average them."},
    {0},
};

static void check(const struct sb_step *step)
{
    const struct options *opt = step->options;
    const struct sb_reals *range = &opt->phase_range;
    if ((range->count || range->word) && !opt->phase)
        sb_refuse("%s: --phase-range is only for --phase", step->origin);
    if (range->count && (range->count != 2 || range->values[0] >= range->values[1]))
        sb_refuse("%s: --phase-range takes LOW,HIGH with LOW below HIGH, or auto", step->origin);
    if (opt->phase && opt->dtype && sb_elements[opt->dtype - 1].kind != 'c')
        sb_refuse("%s: with --phase, --dtype is complex64 or complex128", step->origin);
}

static void transpose(struct sb_input *input, const struct sb_reals *given)
{
    const struct sb_shape *shape = sb_input_shape(input);
    if (given->count == 0)
        return;
    int axes[SB_MAX_AXES];
    bool seen[SB_MAX_AXES] = {false}, is_permutation = given->count == shape->axes;
    for (int i = 0; is_permutation && i < given->count; i++) {
        axes[i] = (int)given->values[i] + (given->values[i] < 0 ? shape->axes : 0);
        is_permutation = axes[i] >= 0 && axes[i] < shape->axes && !seen[axes[i]];
        if (is_permutation)
            seen[axes[i]] = true;
    }
    if (!is_permutation)
        sb_refuse("--axes: must name each axis once, from 0, and %s is %s", sb_input_name(input),
                  sb_shape_text(shape).text);
    sb_input_transpose(input, axes);
}

/* Gives the axes the order that the output's format wants, after the user's own order. */
static void arrange(struct sb_job *job, struct sb_input *input, struct sb_input *phase)
{
    const struct options *opt = job->step->options;
    const struct sb_writer *writer = sb_step_writer(job->step);
    if (writer->regroups &&
        !(phase ? sb_input_regroup_alike(input, phase) : sb_input_regroup(input)))
        sb_warn(
            &job->report,
            "%s: the frames cannot be regrouped into times and slices, and are written as one axis",
            sb_input_name(input));
    if (!writer->arrange)
        return;
    struct sb_geometry geometry = sb_input_geometry(input);
    int order[SB_MAX_AXES];
    writer->arrange(&geometry, sb_input_shape(input)->axes, opt->axes.count > 0, order);
    sb_input_transpose(input, order);
    if (phase)
        sb_input_transpose(phase, order);
}

/* The smallest type that the format has, and that loses nothing. */
static enum sb_element widen(const struct sb_writer *writer, enum sb_element element)
{
    static const enum sb_element wider[][2] = {
        {SB_BOOL, SB_UINT8}, {SB_UINT8, SB_UINT16}, {SB_INT8, SB_INT16}, {SB_FLOAT16, SB_FLOAT32}};
    for (int i = 0; i < SB_LENGTH(wider); i++) {
        if (element == wider[i][0] && writer->lacks >> element & 1)
            element = wider[i][1];
    }
    return element;
}

static bool keeps_transform(const struct sb_step *step)
{
    const struct options *opt = step->options;
    return opt->axes.count == 0 && !step->common.select &&
           sb_holds_attributes(sb_step_writer(step));
}

static bool holds_labels(const struct sb_input *input)
{
    return strchr("iu", sb_elements[sb_input_element(input)].kind) &&
           (sb_input_says(input, "command", "watershed") ||
            sb_input_says(input, "command", "label") || sb_input_says(input, "image-label", NULL));
}

static struct sb_dataset describe_result(const struct sb_step *step, const struct sb_input *input)
{
    const struct options *opt = step->options;
    const struct sb_writer *writer = sb_step_writer(step);
    struct sb_dataset result = {"data", *sb_input_shape(input), sb_input_element(input),
                                .geometry = sb_input_geometry(input)};
    /* A spectrum that cannot be transformed back is only an array of modes. */
    if (sb_input_says(input, "fft_dims", NULL) && !keeps_transform(step))
        sb_forget_grid(&result.geometry);
    if (opt->dtype)
        result.element = opt->dtype - 1;
    else if (opt->phase)
        result.element =
            sb_element_of((struct sb_number){sb_elements[result.element].precision, true});
    else
        result.element = widen(writer, result.element);

    if (sb_elements[sb_input_element(input)].kind == 'c' && sb_elements[result.element].kind != 'c')
        sb_refuse("--dtype %s: %s is complex, and would lose its imaginary part",
                  dtypes[opt->dtype], sb_input_name(input));
    result.is_labels = opt->labels || holds_labels(input);
    if (writer->fit)
        writer->fit(step->common.output, &result);
    if (writer->check)
        writer->check(step->common.output, &result);
    return result;
}

static void warn_of_geometry(struct sb_job *job, const struct sb_dataset *result)
{
    const struct options *opt = job->step->options;
    const struct sb_writer *writer = sb_step_writer(job->step);
    const char *path = job->step->common.output, *axes = result->geometry.axes;
    if (writer->has_planes && !sb_ends_in_planes(&result->geometry)) {
        sb_warn(&job->report,
                "%s: has its pictures on the last two axes, and the array's axes are %s, so their "
                "names and sizes are left out; --axes reorders them",
                path, axes);
        return;
    }
    if (writer->has_planes && opt->axes.count == 0 && *axes &&
        strcmp(axes + result->shape.axes - 2, "yx") != 0)
        sb_warn(&job->report,
                "%s: takes the last two of the axes %s for y and x; --axes reorders them", path,
                axes);
    const char *caveat = writer->caveat ? writer->caveat(result) : NULL;
    if (caveat)
        sb_warn(&job->report, "%s: %s", path, caveat);
}

/* Covers pi written with three digits, or in half precision. */
static const double ROUNDING = 2e-3;

static struct sb_span find_span(struct sb_job *job, const char *location)
{
    struct sb_input *whole = sb_open_array(job, location, NULL);
    sb_input_follow_file(whole);
    struct sb_span span;
    struct sb_stream survey = sb_span_survey(whole, &span);
    sb_run_survey(job, &survey);
    return (struct sb_span){-sb_most_of_all(-span.least), sb_most_of_all(span.most)};
}

/* Sets the scale from --phase-range. Unless that is two numbers, all of `location` is read for its
 * least and greatest value, whatever part of it is selected. */
static void scale_phase(struct sb_job *job, struct sb_phase *phase, const char *location,
                        const struct sb_reals *range)
{
    struct sb_span span = range->count ? (struct sb_span){range->values[0], range->values[1]}
                                       : find_span(job, location);
    double width = span.most - span.least;
    if (range->word && !(width > 0))
        sb_refuse("--phase-range auto: %s has no two different values; give LOW,HIGH", location);
    if (range->count || range->word) {
        phase->zero = span.least + width / 2;
        phase->radians_per_unit = 2 * M_PI / width;
        sb_append(&job->report.note, "phase values of %g and %g are -pi and pi", span.least,
                  span.most);
        return;
    }
    if (!(width >= M_PI * (1 - ROUNDING) && width <= 2 * M_PI * (1 + ROUNDING)))
        sb_refuse("%s: spans %g to %g, which does not look like radians; give the values that mean "
                  "-pi and pi as --phase-range LOW,HIGH, or --phase-range auto to take these two",
                  location, span.least, span.most);
    phase->radians_per_unit = 1;
}

static void run(struct sb_job *job)
{
    const struct options *opt = job->step->options;
    struct sb_input *input = sb_open_input(job, 0);
    if (job->step->common.device == SB_GPU_ONLY)
        sb_warn_of_idle_argument(job, "device", "on convert, which uses no GPU");
    if (opt->labels && !sb_step_writer(job->step)->has_pyramid)
        sb_warn_of_idle_argument(job, "labels", "unless the output is an .ome.zarr");
    struct sb_phase phase = {0};
    if (opt->phase) {
        sb_require_real(job, input);
        phase.input = sb_open_companion(job, "--phase", opt->phase, input, 0, SB_MAX_AXES);
        transpose(phase.input, &opt->axes);
    }
    transpose(input, &opt->axes);
    arrange(job, input, phase.input);
    struct sb_dataset result = describe_result(job->step, input);
    warn_of_geometry(job, &result);

    /* Blocks of whole frames let an image be decoded straight into them. */
    int last = (int)sb_max(0, result.shape.axes - 2);
    struct sb_stream stream = {
        .item = "plane",
        .frames = sb_product(result.shape.length, last),
        .rows = sb_product(result.shape.length + last, result.shape.axes - last),
        .row = "element",
        .lanes = {{result.element, .per_row = 1, .input = input, .is_written = true}},
    };
    if (opt->phase)
        sb_add_phase(&stream, &phase);
    sb_plan_stream(&job->resources, &job->report, &stream);
    if (opt->phase)
        scale_phase(job, &phase, opt->phase, &opt->phase_range);
    sb_begin_output(job, &result, 1);
    sb_copy_attribute(job, input, result.name, "units");
    if (opt->axes.count == 0)
        sb_carry_grid(job);
    if (keeps_transform(job->step))
        sb_carry_transform(job, input, result.name);
    if (sb_is_dry_run(job))
        return;
    sb_run_stream(job, &stream);
}

const struct sb_command sb_convert_command = {
    .name = "convert",
    .summary = "Any input to HDF5, Zarr, npy, TIFF, NIfTI or MRC.",
    .usage = "INPUT -o OUT.h5|.zarr|.npy|.tif|.nii|.nii.gz|.mrc [options]",
    .description =
        "Copies INPUT to the dataset /data, to an npy file, to a TIFF that ImageJ opens,\n"
        "or to NIfTI or MRC, as the output's name says. OUT.ome.tif is OME-TIFF, and\n"
        "OUT.ome.zarr gets a pyramid for viewers. The voxel size goes along. It uses no GPU.\n",
    .inputs = 1,
    .is_conversion = true,
    .keeps_voxels = true,
    .options = options,
    .options_bytes = sizeof(struct options),
    .check = check,
    .run = run,
};
