/* splitbox elementop: one small matrix applied to every element of a field. */
#include "src/base/error.h"
#include "src/cli/command.h"
#include "src/commands/table.h"
#include "src/methods/elements/operands.h"

struct sb_elementop_options {
    const char *matrix, *element_scale;
};

#define FIELD(name) offsetof(struct sb_elementop_options, name)

static const struct sb_option options[] = {
    {"matrix", SB_ARRAY, FIELD(matrix), "A", .required = true,
     .help = "A text table or an array, with a column for each value of an element."},
    {"element-scale", SB_ARRAY, FIELD(element_scale), "INPUT",
     .help = "One factor for each element, such as its Jacobian. Default: 1."},
    {0},
};

static void run(struct sb_job *job)
{
    const struct sb_elementop_options *opt = job->step->options;
    struct sb_input *field = sb_open_input(job, 0);
    struct sb_operator op = sb_read_operator(job, field, opt->matrix);
    if (opt->element_scale)
        sb_open_scales(job, opt->element_scale, &op);
    struct sb_stream stream = sb_operator_stream(&op);
    sb_plan_stream(job, &stream);

    struct sb_dataset result = {"result", *sb_input_shape(field), sb_element_of(op.number)};
    result.shape.length[result.shape.axes - 1] = op.outputs;
    if (sb_begin_output(job, &result, 1))
        sb_run_stream(job, &stream);
}

const struct sb_command sb_elementop_command = {
    .name = "elementop",
    .summary = "One small matrix applied to every element of a field.",
    .usage = "FIELD --matrix A -o OUT.h5 [options]",
    .description =
        "Writes S[e] times the sum over j of A[i, j] FIELD[..., e, j] to /result[..., e, i]:\n"
        "in float64 if the field is, else in float32.\n",
    .inputs = 1,
    .options = options,
    .options_bytes = sizeof(struct sb_elementop_options),
    .run = run,
};
