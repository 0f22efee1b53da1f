#include "src/methods/elements/operands.h"

#include <inttypes.h>
#include <string.h>

#include "src/base/error.h"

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

struct sb_operator sb_read_operator(struct sb_job *job, struct sb_input *field,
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
    op.matrix = sb_read_whole(job, matrix, (struct sb_number){SB_DOUBLE, false});
    if (may_have_a_header(&op) && !*sb_input_table_warnings(matrix).text)
        sb_warn(job,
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

void sb_open_scales(struct sb_job *job, const char *location, struct sb_operator *op)
{
    op->scales = sb_open_named_input(job, location, NULL);
    sb_require_real(job, op->scales);
    sb_input_select_alike(op->scales, op->field, 1);
    const struct sb_shape *shape = sb_input_shape(op->scales), *field = sb_input_shape(op->field);
    if (shape->axes == 2 && shape->length[1] == 1 && op->elements > 1 && field->axes > 2 &&
        shape->length[0] == op->elements && field->length[field->axes - 3] == op->elements)
        sb_warn(job, "%s: is taken as one value for each element, and not for each field",
                sb_input_name(op->scales));
    op->is_scaled = true;
    op->scales_repeat = matches(shape, &op->elements, 1);
    if (!op->scales_repeat && !matches(shape, field->length, field->axes - 1))
        sb_refuse("--element-scale: %s is %s, and needs one value for each of the %s of %s",
                  sb_input_name(op->scales), sb_shape_text(shape).text,
                  sb_count_text(op->elements, "element").text, sb_input_name(op->field));
}
