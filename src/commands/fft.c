/* splitbox fft: NumPy's fftn, ifftn, rfftn and irfftn, from file to file. */
#include <math.h>
#include <stdlib.h>

#include "src/bench/bench.h"
#include "src/commands/command.h"
#include "src/job/boxes.h"
#include "src/stacks/batch.h"

enum norm { BACKWARD, ORTHO, FORWARD };

struct options {
    bool inverse, real;
    int64_t dims, length;
    enum norm norm;
    enum sb_precision precision;
    enum sb_transport transport;
};

#define FIELD(name) offsetof(struct options, name)

static const char *const norms[] = {"backward", "ortho", "forward", NULL};

static const struct sb_option options[] = {
    {"inverse", SB_FLAG, FIELD(inverse), .help = "From a spectrum to a field."},
    {"real", SB_FLAG, FIELD(real),
     .help = "The field is real, and the spectrum holds half of the last axis."},
    SB_DIMS_OPTION(FIELD(dims)),
    {"length", SB_INTEGER, FIELD(length), "N", .least = 1, .most = SB_MAX_ELEMENTS,
     .help = "The last axis of a real inverse. Default: 2(n - 1)."},
    {"norm", SB_CHOICE, FIELD(norm), .choices = norms,
     .help = "Which direction is divided by the number of cells, as in NumPy."},
    SB_PRECISION_OPTION(FIELD(precision)),
    SB_TRANSPORT_OPTION(FIELD(transport)),
    {0},
};

static void check(const struct sb_step *step)
{
    const struct options *opt = step->options;
    if (opt->length && !opt->inverse)
        sb_refuse("%s: --length is only for --real --inverse", step->origin);
}

/* A spectrum records the options that made it. One that the user has given wins. */
static void inherit(struct sb_step *step, const struct sb_input *spectrum, const char *option)
{
    struct sb_text attribute = {""}, origin = {""};
    sb_append(&attribute, "fft_%s", option);
    sb_append(&origin, "%s: attribute %s", sb_input_name(spectrum), attribute.text);
    struct sb_setting *setting = sb_settings_find(&step->settings, option);
    char *value = setting->given ? NULL : sb_input_attribute(spectrum, attribute.text);
    if (value)
        sb_setting_parse(setting, value, origin.text);
    free(value);
}

static void undo_forward_run(struct sb_step *step, const struct sb_input *spectrum)
{
    struct options *opt = step->options;
    inherit(step, spectrum, "norm");
    /* --select may have dropped or cut axes that were transformed. */
    if (!opt->dims) {
        inherit(step, spectrum, "dims");
        opt->dims = sb_input_axes_kept(spectrum, (int)opt->dims);
    }
    if (sb_input_axes_kept(spectrum, 1))
        inherit(step, spectrum, "real");
    if (opt->real && sb_input_has_whole_rows(spectrum))
        inherit(step, spectrum, "length");
}

static void record_forward_run(struct sb_output *output, const struct options *opt,
                               const struct sb_shape *field)
{
    sb_output_set_text(output, "spectrum", "fft_norm", norms[opt->norm]);
    sb_output_set_integer(output, "spectrum", "fft_dims", opt->dims);
    sb_output_set_integer(output, "spectrum", "fft_real", opt->real);
    sb_output_set_integer(output, "spectrum", "fft_length", field->length[field->axes - 1]);
}

/* Settles what the user left open, and returns the shape of the field. */
static struct sb_shape settle(struct sb_step *step, struct sb_input *input)
{
    struct options *opt = step->options;
    const struct sb_element_info *element = &sb_elements[sb_input_element(input)];
    const char *name = sb_input_name(input);
    struct sb_shape field = *sb_input_shape(input);
    if (opt->inverse)
        undo_forward_run(step, input);
    opt->dims = sb_dims_for(input, opt->dims);
    if (!sb_given(&step->settings, &opt->precision))
        opt->precision = element->precision;

    if (opt->real && !opt->inverse && element->kind == 'c')
        sb_refuse("--real: %s is complex; leave out --real, or add --inverse", name);
    if (opt->length && !opt->real)
        sb_refuse("%s: --length is only for --real --inverse", step->origin);
    if (opt->real && opt->inverse && field.axes > 0) {
        int64_t *last = &field.length[field.axes - 1];
        *last = opt->length = opt->length ? opt->length : 2 * (*last - 1);
        if (opt->length == 0)
            sb_refuse("%s: its last axis has one element, so a real inverse needs --length", name);
        if (sb_shape_size(&field) > SB_MAX_ELEMENTS)
            sb_refuse("--length: the field would be beyond the limit of 2^48 elements");
        int64_t stored = sb_input_shape(input)->length[field.axes - 1];
        sb_input_crop(input, field.axes - 1,
                      (struct sb_range){0, sb_min(stored, opt->length / 2 + 1)});
    }
    return field;
}

static struct sb_problem describe_problem(struct options *opt, const struct sb_shape *field,
                                          const char *name)
{
    struct sb_problem problem = sb_problem_for(field, &opt->dims, name);
    problem.precision = opt->precision;
    problem.real = opt->real;
    problem.forward = !opt->inverse;
    problem.inverse = opt->inverse;
    return problem;
}

static struct sb_dataset describe_result(const struct options *opt, struct sb_shape field)
{
    struct sb_number number = {opt->precision, .is_complex = !(opt->inverse && opt->real)};
    if (opt->inverse)
        return (struct sb_dataset){"field", field, sb_element_of(number)};
    if (opt->real)
        field.length[field.axes - 1] = field.length[field.axes - 1] / 2 + 1;
    return (struct sb_dataset){"spectrum", field, sb_element_of(number)};
}

static double normalisation(const struct options *opt, const struct sb_problem *problem)
{
    double cells = (double)sb_product(problem->length, problem->dims);
    if (opt->norm == ORTHO)
        return 1 / sqrt(cells);
    return opt->inverse == (opt->norm == BACKWARD) ? 1 / cells : 1;
}

/* From natural order to natural order. */
static void transform_boxes(struct sb_job *job, const struct sb_batch *batch,
                            const struct sb_plan *plan)
{
    const struct sb_problem *problem = &batch->problem;
    struct sb_number number = {problem->precision,
                               .is_complex = problem->inverse || !problem->real};
    struct sb_box *box = sb_open_box(job, &plan->layouts[0]);
    while (sb_box_next_round(box)) {
        sb_read_box(job, box, batch->input, number);
        if (problem->inverse) {
            sb_box_to_transposed(box);
            sb_box_inverse(box);
        } else {
            sb_box_forward(box);
            sb_box_to_natural(box);
        }
        sb_box_scale(box, batch->scale);
        sb_write_box(job, box, job->output, 0, 0);
    }
}

static void run(struct sb_job *job)
{
    struct options *opt = job->step->options;
    struct sb_input *input = sb_open_input(job, 0);
    struct sb_shape field = settle(job->step, input);
    struct sb_problem problem = describe_problem(opt, &field, sb_input_name(input));
    struct sb_batch batch = {problem, input, normalisation(opt, &problem)};
    struct sb_plan plan;
    bool is_streamed = sb_plan_batch(job, &batch);
    if (!is_streamed)
        plan = sb_plan_boxes(job, &(struct sb_demand){1, {problem}}, opt->transport);
    struct sb_dataset result = describe_result(opt, field);
    if (!sb_begin_output(job, &result, 1))
        return;

    sb_copy_attribute(job, input, result.name, "units");
    if (!job->step->common.select)
        sb_pass_on_length(job, input, sb_input_positive(input, "box_len"));
    if (!opt->inverse)
        record_forward_run(job->output, opt, &field);

    if (is_streamed)
        sb_run_batch(job, &batch);
    else
        transform_boxes(job, &batch, &plan);
}

static void bench(struct sb_job *job, struct sb_bench *bench)
{
    struct options *opt = job->step->options;
    if (opt->length)
        sb_refuse("--length: a benchmark takes the field's lengths from --shape");
    sb_bench_fft(job, bench, describe_problem(opt, sb_bench_shape(job, bench, 512), "--shape"),
                 opt->transport);
}

const struct sb_command sb_fft_command = {
    .name = "fft",
    .summary = "The Fourier transform of an image, a box or a batch.",
    .usage = "INPUT -o OUT.h5 [options]",
    .description =
        "Writes NumPy's fftn or rfftn of INPUT to /spectrum, or with --inverse its ifftn\n"
        "or irfftn to /field. A plain --inverse of splitbox's own spectrum undoes the\n"
        "forward run.\n",
    .inputs = 1,
    .options = options,
    .options_bytes = sizeof(struct options),
    .check = check,
    .run = run,
    .bench = bench,
};
