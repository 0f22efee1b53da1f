/* splitbox fft: NumPy's fftn, ifftn, rfftn and irfftn, from file to file. */
#include "src/commands/fft.h"

#include "src/base/error.h"
#include "src/cli/command.h"
#include "src/commands/table.h"
#include "src/methods/fourier/transform.h"
#include "src/run/array/boxes.h"

#define FIELD(name) offsetof(struct sb_fft_options, name)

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

static void check_length(const struct sb_step *step, bool can_apply)
{
    if (((const struct sb_fft_options *)step->options)->length && !can_apply)
        sb_refuse("%s: --length is only for --real --inverse", step->origin);
}

/* An inverse learns only from its input whether it is real. */
static void check(const struct sb_step *step)
{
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
        opt->real && opt->inverse ? sb_real_field_of(input, &opt->length) : *sb_input_shape(input);
    struct sb_problem problem = sb_describe_fft(opt, &field, name);
    struct sb_file_transform transform = {{problem, input, sb_norm_factor(&problem, opt->norm)}};
    sb_plan_file_transform(job, &transform, opt->transport);
    struct sb_dataset result = sb_transform_result(&problem, field);
    if (!sb_begin_output(job, &result, 1))
        return;

    sb_copy_attribute(job, input, result.name, "units");
    if (!opt->inverse)
        record_forward_run(job->output, opt, &field);
    sb_run_file_transform(job, &transform);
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
    .keeps_grid = true,
    .options = options,
    .options_bytes = sizeof(struct sb_fft_options),
    .check = check,
    .run = run,
};
