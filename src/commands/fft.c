/* splitbox fft: transforms an array in a file, as NumPy's fftn, ifftn, rfftn and irfftn do. */
#include "src/commands/fft.h"

#include <math.h>

#include "src/base/error.h"
#include "src/cli/command.h"
#include "src/commands/shared/box_options.h"
#include "src/commands/shared/spectrum_attributes.h"
#include "src/commands/table.h"
#include "src/io/input_attributes.h"
#include "src/io/input_geometry.h"
#include "src/io/input_selection.h"
#include "src/methods/stacks/batch.h"
#include "src/run/array/boxes.h"
#include "src/run/attributes.h"
#include "src/run/inputs.h"
#include "src/run/outputs.h"
#include "src/run/stream/driver.h"

#define FIELD(name) offsetof(struct sb_fft_options, name)

static const char *const norms[] = {"backward", "ortho", "forward", NULL};

static const struct sb_option options[] = {
    {"inverse", SB_FLAG, FIELD(inverse),
     .help = "Compute the inverse transform, from a spectrum to a field."},
    {"real", SB_FLAG, FIELD(real),
     .help = "Treat the field as real, so that the spectrum stores only half of the last axis."},
    SB_DIMS_OPTION(FIELD(dims)),
    {"length", SB_INTEGER, FIELD(length), "N", .least = 1, .most = SB_MAX_ELEMENTS,
     .help = "With --real --inverse: the length of the field's last axis. Default: 2(n - 1), where "
             "n is that length in the spectrum."},
    {"norm", SB_CHOICE, FIELD(norm), .choices = norms,
     .help = "Which direction is divided by the number of cells, as in NumPy."},
    SB_PRECISION_OPTION(FIELD(precision)),
    SB_DISTRIBUTION_OPTIONS(FIELD(distribution)),
    {0},
};

static void check_length(const struct sb_step *step, bool can_apply)
{
    if (((const struct sb_fft_options *)step->options)->length && !can_apply)
        sb_refuse("%s: --length is only for --real --inverse", step->origin);
}

/* An inverse learns only from its input whether it is real. */
static void check(const struct sb_step *step)
{
    sb_check_box_step(step, &((const struct sb_fft_options *)step->options)->distribution);
    check_length(step, ((const struct sb_fft_options *)step->options)->inverse);
}

/* A spectrum records the options that made it. */
static void undo_forward_run(struct sb_job *job, struct sb_fft_options *opt,
                             const struct sb_input *spectrum)
{
    sb_take_default(job, spectrum, "fft_norm", "norm");
    /* --select may have dropped or cut axes that were transformed. */
    if (!opt->dims) {
        sb_take_default(job, spectrum, "fft_dims", "dims");
        opt->dims = sb_input_axes_kept(spectrum, (int)opt->dims);
    }
    if (sb_input_axes_kept(spectrum, 1))
        sb_take_default(job, spectrum, "fft_real", "real");
    if (opt->real && sb_input_has_whole_rows(spectrum))
        sb_take_default(job, spectrum, "fft_length", "length");
}

static void record_forward_run(struct sb_output *output, const struct sb_fft_options *opt,
                               const struct sb_shape *field)
{
    sb_output_set_text(output, "spectrum", "fft_norm", norms[opt->norm]);
    sb_record_transform(output, "spectrum", opt->dims, opt->real, field->length[field->axes - 1]);
}

struct sb_problem sb_describe_fft(struct sb_fft_options *opt, const struct sb_shape *field,
                                  const char *name)
{
    struct sb_problem problem = sb_problem_for(field, &opt->dims, name);
    problem.precision = opt->precision;
    problem.real = opt->real;
    problem.forward = !opt->inverse;
    problem.inverse = opt->inverse;
    return problem;
}

/* Gives the shape of the field that a real inverse makes. `*length` is its last axis, and 0 is
 * replaced by the default. The spectrum is cropped to the modes that count. */
static struct sb_shape real_field_of(struct sb_input *spectrum, int64_t *length)
{
    struct sb_shape field = *sb_input_shape(spectrum);
    if (field.axes == 0)
        return field;
    int last = field.axes - 1;
    int64_t stored = field.length[last];
    field.length[last] = *length = *length ? *length : 2 * (stored - 1);
    if (*length == 0)
        sb_refuse("%s: its last axis has one element, so a real inverse needs --length",
                  sb_input_name(spectrum));
    if (sb_shape_size(&field) > SB_MAX_ELEMENTS)
        sb_refuse("--length: the field would be beyond the limit of 2^48 elements");
    sb_input_crop(spectrum, last, (struct sb_range){0, sb_min(stored, *length / 2 + 1)});
    return field;
}

static struct sb_dataset transform_result(const struct sb_problem *problem, struct sb_shape field)
{
    struct sb_number number = {problem->precision,
                               .is_complex = !(problem->inverse && problem->real)};
    if (problem->inverse)
        return (struct sb_dataset){"field", field, sb_element_of(number)};
    if (problem->real)
        field.length[field.axes - 1] = field.length[field.axes - 1] / 2 + 1;
    return (struct sb_dataset){"spectrum", field, sb_element_of(number)};
}

/* A spectrum has the geometry of its field. An inverse of only some modes makes another grid, and
 * one of another length spreads its cells over the same distance. */
static struct sb_geometry result_geometry(const struct sb_input *input,
                                          const struct sb_fft_options *opt)
{
    struct sb_geometry geometry = sb_input_geometry(input);
    if (!opt->inverse || !*geometry.axes)
        return geometry;
    int last = sb_input_shape(input)->axes - 1;
    double before = sb_input_positive(input, "fft_length");
    double after = (double)(opt->real ? opt->length : sb_input_shape(input)->length[last]);
    if (!sb_input_has_all_of(input, (int)opt->dims) || (opt->real && before == 0))
        sb_forget_grid(&geometry);
    else if (before > 0 && before != after && geometry.voxel_size[last] > 0)
        sb_resize_voxels(&geometry, last, geometry.voxel_size[last] * before / after);
    else if (before > 0 && before != after)
        geometry.seconds = 0;
    return geometry;
}

static double norm_factor(const struct sb_problem *problem, enum sb_norm norm)
{
    double cells = (double)sb_product(problem->length, problem->dims);
    if (norm == SB_ORTHO_NORM)
        return 1 / sqrt(cells);
    return problem->inverse == (norm == SB_BACKWARD_NORM) ? 1 / cells : 1;
}

static void transform_boxes(struct sb_job *job, const struct sb_batch *batch,
                            const struct sb_plan *plan)
{
    const struct sb_problem *problem = &batch->problem;
    struct sb_number number = {problem->precision,
                               .is_complex = problem->inverse || !problem->real};
    struct sb_box *box = sb_open_box(job->boxes, &plan->layouts[0]);
    while (sb_box_next_round(box)) {
        sb_read_box(&job->report, box, batch->input, number);
        if (problem->inverse) {
            sb_box_to_transposed(box);
            sb_box_inverse(box);
        } else {
            sb_box_forward(box);
            sb_box_to_natural(box);
        }
        sb_box_scale(box, batch->scale);
        sb_write_box(&job->report, box, job->output, 0, 0);
    }
}

static void run(struct sb_job *job)
{
    struct sb_fft_options *opt = job->step->options;
    struct sb_input *input = sb_open_input(job, 0);
    const char *name = sb_input_name(input);
    if (opt->inverse)
        undo_forward_run(job, opt, input);
    else if (opt->real && sb_elements[sb_input_element(input)].kind == 'c')
        sb_refuse("--real: %s is complex; leave out --real, or add --inverse", name);
    check_length(job->step, opt->real);
    sb_suit_input(job, input, &opt->dims, &opt->precision);

    struct sb_shape field =
        opt->real && opt->inverse ? real_field_of(input, &opt->length) : *sb_input_shape(input);
    struct sb_problem problem = sb_describe_fft(opt, &field, name);
    sb_expect_one_volume(job, input, problem.dims);
    /* A batch of small transforms goes through a stream, and anything else through boxes. */
    struct sb_batch batch = {problem, input, norm_factor(&problem, opt->norm)};
    bool is_streamed = sb_plan_batch(&job->resources, &job->report, &batch);
    struct sb_plan plan = {0};
    if (is_streamed)
        sb_report_streamed_batch(&job->report, &opt->distribution);
    else
        plan = sb_plan_boxes(job->boxes, &(struct sb_demand){1, {problem}}, &opt->distribution);
    struct sb_dataset result = transform_result(&problem, field);
    result.geometry = result_geometry(input, opt);
    sb_begin_output(job, &result, 1);
    sb_copy_attribute(job, input, result.name, "units");
    if (!opt->inverse)
        record_forward_run(job->output, opt, &field);
    if (sb_is_dry_run(job))
        return;
    if (is_streamed) {
        sb_run_stream(job, &batch.stream);
        sb_end_batch(&batch);
    } else {
        transform_boxes(job, &batch, &plan);
    }
}

const struct sb_command sb_fft_command = {
    .name = "fft",
    .summary = "Computes the Fourier transform of an image, a box or a batch.",
    .usage = "INPUT -o OUT.h5 [options]",
    .description =
        "Computes the Fourier transform of INPUT, as NumPy's fftn or rfftn does, and writes it to "
        "the dataset /spectrum. With --inverse, it computes ifftn or irfftn and writes /field. To "
        "undo a transform that splitbox has made, --inverse is the only option that you need.",
    .inputs = 1,
    .keeps_grid = true,
    .options = options,
    .options_bytes = sizeof(struct sb_fft_options),
    .check = check,
    .run = run,
};
