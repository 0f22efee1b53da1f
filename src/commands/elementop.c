/* splitbox elementop: applies one small matrix to every element of a field. */
#include <inttypes.h>
#include <string.h>

#include "src/base/error.h"
#include "src/cli/command.h"
#include "src/commands/table.h"
#include "src/io/input_selection.h"
#include "src/io/input_table.h"
#include "src/methods/elements/operator.h"
#include "src/run/finite.h"
#include "src/run/inputs.h"
#include "src/run/outputs.h"
#include "src/run/stream/driver.h"

struct sb_elementop_options {
    const char *matrix, *element_scale;
};

#define FIELD(name) offsetof(struct sb_elementop_options, name)

static const struct sb_option options[] = {
    {"matrix", SB_ARRAY, FIELD(matrix), "A", .required = true,
     .help = "The matrix, as a text table or an array. It has one column for each value of an "
             "element."},
    {"element-scale", SB_ARRAY, FIELD(element_scale), "INPUT",
     .help = "One factor for each element, such as its Jacobian. Default: 1."},
    {0},
};

static void check_matrix(const struct sb_input *matrix, const struct sb_input *field)
{
    const struct sb_shape *shape = sb_input_shape(matrix), *other = sb_input_shape(field);
    int64_t nodes = other->axes ? other->length[other->axes - 1] : 0;
    if (shape->axes != 2 || shape->length[1] != nodes)
        sb_refuse("--matrix: %s is %s, and must have a column for each of the %" PRId64
                  " values on the last axis of %s, which is %s",
                  sb_input_name(matrix), sb_shape_text(shape).text, nodes, sb_input_name(field),
                  sb_shape_text(other).text);
    if (sb_max(shape->length[0], nodes) > SB_MOST_ELEMENT_NODES)
        sb_refuse("--matrix: %s is %s, and the limit for a side is %d", sb_input_name(matrix),
                  sb_shape_text(shape).text, SB_MOST_ELEMENT_NODES);
}

/* pandas numbers the columns in a first row. */
static bool may_have_a_header(const struct sb_operator *op)
{
    bool counts_up = op->inputs > 1 && op->outputs == op->inputs + 1;
    for (int64_t j = 0; j < op->inputs; j++)
        counts_up &= op->matrix[j] == (double)j;
    return counts_up;
}

static struct sb_operator read_operator(struct sb_job *job, struct sb_input *field,
                                        const char *location)
{
    struct sb_input *matrix = sb_open_named_input(job, location, NULL);
    sb_require_real(job, field);
    sb_require_real(job, matrix);
    check_matrix(matrix, field);

    struct sb_operator op =
        sb_operator_for(sb_input_shape(field), sb_input_shape(matrix)->length[0],
                        sb_input_element(field) == SB_FLOAT64 ? SB_DOUBLE : SB_SINGLE);
    op.field = field;
    op.matrix =
        sb_read_whole(&job->owner, &job->report, matrix, (struct sb_number){SB_DOUBLE, false});
    if (may_have_a_header(&op) && !*sb_input_table_warnings(matrix).text)
        sb_warn(&job->report,
                "%s: its first row, 0, 1 and so on, is used as a row of the matrix; if it is a "
                "header, put # before it",
                sb_input_name(matrix));
    return op;
}

/* So that a column or a row of a text table passes for a list. */
static struct sb_shape squeezed(const int64_t *lengths, int axes)
{
    struct sb_shape shape = {0};
    for (int axis = 0; axis < axes; axis++) {
        if (lengths[axis] > 1)
            shape.length[shape.axes++] = lengths[axis];
    }
    return shape;
}

static bool matches(const struct sb_shape *shape, const int64_t *lengths, int axes)
{
    struct sb_shape a = squeezed(shape->length, shape->axes), b = squeezed(lengths, axes);
    return memcmp(a.length, b.length, sizeof a.length) == 0;
}

/* There is a scale for each element of a field, or for each element of all fields. */
static void open_scales(struct sb_job *job, const char *location, struct sb_operator *op)
{
    op->scales = sb_open_named_input(job, location, NULL);
    sb_require_real(job, op->scales);
    sb_input_select_alike(op->scales, op->field, 1);
    const struct sb_shape *shape = sb_input_shape(op->scales), *field = sb_input_shape(op->field);
    if (shape->axes == 2 && shape->length[1] == 1 && op->elements > 1 && field->axes > 2 &&
        shape->length[0] == op->elements && field->length[field->axes - 3] == op->elements)
        sb_warn(&job->report, "%s: is taken as one value for each element, and not for each field",
                sb_input_name(op->scales));
    op->is_scaled = true;
    op->scales_repeat = matches(shape, &op->elements, 1);
    if (!op->scales_repeat && !matches(shape, field->length, field->axes - 1))
        sb_refuse("--element-scale: %s is %s, and needs one value for each of the %s of %s",
                  sb_input_name(op->scales), sb_shape_text(shape).text,
                  sb_count_text(op->elements, "element").text, sb_input_name(op->field));
}

static void run(struct sb_job *job)
{
    const struct sb_elementop_options *opt = job->step->options;
    struct sb_input *field = sb_open_input(job, 0);
    struct sb_operator op = read_operator(job, field, opt->matrix);
    if (opt->element_scale)
        open_scales(job, opt->element_scale, &op);
    struct sb_stream stream = sb_operator_stream(&op);
    sb_plan_stream(&job->resources, &job->report, &stream);

    struct sb_dataset result = {"result", *sb_input_shape(field), sb_element_of(op.number)};
    result.shape.length[result.shape.axes - 1] = op.outputs;
    sb_begin_output(job, &result, 1);
    if (!sb_is_dry_run(job))
        sb_run_stream(job, &stream);
}

const struct sb_command sb_elementop_command = {
    .name = "elementop",
    .summary = "Applies one small matrix to every element of a mesh.",
    .usage = "FIELD --matrix A -o OUT.h5 [options]",
    .description = "Multiplies the values of each element e of a mesh by the matrix A, and scales "
                   "them by the factor S[e] from --element-scale. That is, /result[..., e, i] is "
                   "S[e] times the sum over j of A[i, j] FIELD[..., e, j]. The result is float64 "
                   "if the field is float64, and float32 otherwise.",
    .inputs = 1,
    .options = options,
    .options_bytes = sizeof(struct sb_elementop_options),
    .run = run,
};
