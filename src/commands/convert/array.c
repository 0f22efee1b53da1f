/* Converts the input to a format for arrays, such as HDF5, npy or TIFF. */
#include <math.h>
#include <string.h>

#include "src/base/error.h"
#include "src/base/world.h"
#include "src/commands/convert/attributes.h"
#include "src/commands/convert/convert.h"
#include "src/io/base/placement.h"
#include "src/io/base/planes.h"
#include "src/io/input_attributes.h"
#include "src/io/input_geometry.h"
#include "src/io/input_selection.h"
#include "src/methods/stacks/phase.h"
#include "src/run/inputs.h"
#include "src/run/outputs.h"
#include "src/run/stream/driver.h"
#include "src/run/stream/stream.h"

/* Gives the axes the order that the output's format wants, after the user's own order. */
static void arrange(struct sb_job *job, struct sb_input *input, struct sb_input *phase)
{
    const struct sb_convert_options *opt = job->step->options;
    const struct sb_writer *writer = sb_step_writer(job->step);
    if (writer->traits.regroups &&
        !(phase ? sb_input_regroup_alike(input, phase) : sb_input_regroup(input)))
        sb_warn(
            &job->report,
            "%s: the frames cannot be regrouped into times and slices, and are written as one axis",
            sb_input_name(input));
    if (!writer->traits.arrange)
        return;
    struct sb_geometry geometry = sb_input_geometry(input);
    int order[SB_MAX_AXES];
    writer->traits.arrange(&geometry, sb_input_shape(input)->axes, opt->axes.count > 0, order);
    sb_input_transpose(input, order);
    if (phase)
        sb_input_transpose(phase, order);
}

/* A file that does not say where it lies starts at 0, so that a part of it overlays the whole. */
static void place_file(struct sb_input *input)
{
    int axes = 0;
    struct sb_geometry *geometry = sb_input_file_geometry(input, &axes);
    if (!geometry->has_affine)
        sb_place_upright(geometry, (const double[SB_MAX_AXES]){0});
}

/* The smallest type that the format has, and that loses nothing. */
static enum sb_element widen(const struct sb_writer *writer, enum sb_element element)
{
    static const enum sb_element wider[][2] = {
        {SB_BOOL, SB_UINT8}, {SB_UINT8, SB_UINT16}, {SB_INT8, SB_INT16}, {SB_FLOAT16, SB_FLOAT32}};
    for (int i = 0; i < SB_LENGTH(wider); i++) {
        if (element == wider[i][0] && writer->traits.lacks >> element & 1)
            element = wider[i][1];
    }
    return element;
}

/* Older files tell it only by the command that has written them. */
static bool holds_labels(const struct sb_input *input)
{
    if (sb_input_positive(input, "is_labels") > 0)
        return true;
    return strchr("iu", sb_elements[sb_input_element(input)].kind) &&
           (sb_input_says(input, "command", "watershed") ||
            sb_input_says(input, "command", "label") || sb_input_says(input, "image-label", NULL));
}

static struct sb_dataset describe_result(const struct sb_step *step, const struct sb_input *input)
{
    const struct sb_convert_options *opt = step->options;
    const struct sb_writer *writer = sb_step_writer(step);
    struct sb_dataset result = {"data", *sb_input_shape(input), sb_input_element(input),
                                .geometry = sb_input_geometry(input)};
    /* A spectrum that cannot be transformed back is only an array of modes. */
    if (sb_input_says(input, "fft_dims", NULL) && !sb_keeps_transform(step, input))
        sb_forget_grid(&result.geometry);
    if (opt->phase)
        result.element =
            sb_element_of((struct sb_number){sb_elements[result.element].precision, true});
    result.element = sb_apply_dtype(step, input, widen(writer, result.element));
    result.is_labels = !opt->phase && (opt->labels || holds_labels(input));
    if (writer->traits.fit)
        writer->traits.fit(step->common.output, &result);
    if (writer->check)
        writer->check(step->common.output, &result);
    return result;
}

static void warn_of_geometry(struct sb_job *job, const struct sb_dataset *result)
{
    const struct sb_convert_options *opt = job->step->options;
    const struct sb_writer *writer = sb_step_writer(job->step);
    const char *path = job->step->common.output, *axes = result->geometry.axes;
    if (writer->traits.has_planes && !sb_ends_in_planes(&result->geometry)) {
        sb_warn(&job->report,
                "%s: has its pictures on the last two axes, and the array's axes are %s, so their "
                "names and sizes are left out; --axes reorders them",
                path, axes);
        return;
    }
    if (writer->traits.has_planes && opt->axes.count == 0 && *axes &&
        !(writer->traits.names_axes && writer->traits.names_axes(path, result)) &&
        strcmp(axes + result->shape.axes - 2, "yx") != 0)
        sb_warn(&job->report,
                "%s: takes the last two of the axes %s for y and x; --axes reorders them", path,
                axes);
    const char *caveat = writer->traits.caveat ? writer->traits.caveat(result) : NULL;
    if (caveat)
        sb_warn(&job->report, "%s: %s", path, caveat);
    caveat = writer->traits.affine_caveat ? writer->traits.affine_caveat(path, result) : NULL;
    if (caveat)
        sb_warn(&job->report, "%s: %s", path, caveat);
}

/* Covers pi written with three digits, or in half precision. */
static const double ROUNDING = 2e-3;

static struct sb_span survey_span(struct sb_job *job, struct sb_input *input)
{
    struct sb_span span;
    struct sb_stream survey = sb_span_survey(input, &span);
    sb_run_survey(job, &survey);
    return (struct sb_span){-sb_most_of_all(-span.least), sb_most_of_all(span.most)};
}

/* The range in which a type has every whole number. */
static struct sb_span whole_numbers(enum sb_element element)
{
    const struct sb_element_info *info = &sb_elements[element];
    double count = ldexp(1, 8 * (int)info->bytes);
    if (element == SB_BOOL)
        return (struct sb_span){0, 1};
    if (info->kind == 'u')
        return (struct sb_span){0, count - 1};
    if (info->kind == 'i')
        return (struct sb_span){-count / 2, count / 2 - 1};
    double most = element == SB_FLOAT16 ? 0x1p11 : info->precision == SB_DOUBLE ? 0x1p53 : 0x1p24;
    return (struct sb_span){-most, most};
}

/* Reads the labels once more if their new type may be too small for them. */
static void warn_of_merging(struct sb_job *job, struct sb_input *input, enum sb_element element)
{
    struct sb_span room = whole_numbers(element), span = whole_numbers(sb_input_element(input));
    bool is_real = strchr("fc", sb_elements[sb_input_element(input)].kind);
    bool is_narrower = span.least < room.least || span.most > room.most;
    if (element == sb_input_element(input) || !(is_real || is_narrower) ||
        sb_elements[sb_input_element(input)].kind == 'c')
        return;
    if (sb_is_dry_run(job)) {
        struct sb_stream survey = sb_span_survey(input, &span);
        sb_size_survey(job, &survey);
        return;
    }
    span = survey_span(job, input);
    if (span.least < room.least || span.most > room.most)
        sb_warn(&job->report,
                "--dtype %s: merges labels, since this type can distinguish only those from %.0f "
                "to %.0f, and %s has %.0f to %.0f",
                sb_elements[element].name, room.least, room.most, sb_input_name(input), span.least,
                span.most);
}

static struct sb_span find_span(struct sb_job *job, const char *location)
{
    struct sb_input *whole = sb_open_array(job, location, NULL);
    sb_input_follow_file(whole);
    return survey_span(job, whole);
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

void sb_convert_array(struct sb_job *job)
{
    const struct sb_convert_options *opt = job->step->options;
    struct sb_input *input = sb_open_input(job, 0);
    sb_check_sample_rate(job);
    struct sb_phase phase = {0};
    if (opt->phase) {
        sb_require_real(job, input);
        phase.input = sb_open_matching_input(job, "--phase", opt->phase, input, 0, SB_MAX_AXES);
        sb_apply_axes(phase.input, &opt->axes);
    }
    if (job->step->common.select && sb_step_writer(job->step)->traits.has_pyramid)
        place_file(input);
    sb_apply_axes(input, &opt->axes);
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
        .operands = {{result.element, .per_row = 1, .input = input, .is_written = true}},
    };
    if (opt->phase)
        sb_add_phase(&stream, &phase);
    sb_plan_stream(&job->resources, &job->report, &stream);
    if (opt->phase)
        scale_phase(job, &phase, opt->phase, &opt->phase_range);
    /* A user who turns labels into bool wants a mask of all objects. */
    if (result.is_labels && result.element != SB_BOOL)
        warn_of_merging(job, input, result.element);
    sb_begin_output(job, &result, 1);
    sb_convert_attributes(job, result.name);
    if (sb_is_dry_run(job))
        return;
    sb_run_stream(job, &stream);
}
