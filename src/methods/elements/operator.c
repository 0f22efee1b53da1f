#include "src/methods/elements/operator.h"

#include <stdlib.h>

#include "kernels/elements/elements.h"
#include "src/base/allocation.h"

struct sb_operator sb_operator_for(const struct sb_shape *field, int64_t outputs,
                                   enum sb_precision precision)
{
    return (struct sb_operator){
        .number = {precision, false},
        .fields = sb_product(field->length, field->axes - 2),
        .elements = field->axes > 1 ? field->length[field->axes - 2] : 1,
        .inputs = field->length[field->axes - 1],
        .outputs = outputs,
    };
}

static int64_t pitch_of(const struct sb_operator *op)
{
    return sb_round_up(op->outputs, SB_MATRIX_PADDING);
}

static void upload_matrix(void *context, const struct sb_device *device, void *state)
{
    const struct sb_operator *op = context;
    int64_t size = op->inputs * pitch_of(op), bytes = size * sb_number_bytes(op->number);
    double *transposed = sb_allocate(size * (int64_t)sizeof *transposed);
    void *stored = sb_allocate(bytes);
    for (int64_t i = 0; i < op->outputs; i++) {
        for (int64_t j = 0; j < op->inputs; j++)
            transposed[j * pitch_of(op) + i] = op->matrix[i * op->inputs + j];
    }
    sb_convert(SB_FLOAT64, transposed, op->number, stored, size);
    sb_copy_now(device, state, stored, bytes);
    free(stored);
    free(transposed);
}

static struct sb_range locate_repeated(const void *context, struct sb_stream_piece piece)
{
    (void)context;
    return piece.rows;
}

static void apply_block(void *context, const struct sb_block_buffers *buffers)
{
    const struct sb_operator *op = context;
    int64_t elements = buffers->piece.frames.count * buffers->piece.rows.count;
    struct sb_element_operator block = {
        .precision = op->number.precision,
        .inputs = (int)op->inputs,
        .outputs = (int)op->outputs,
        .pitch = (int)pitch_of(op),
        .transposed = buffers->state,
        .elements = elements,
        .period = op->scales_repeat ? buffers->piece.rows.count : elements,
        .field = buffers->data[SB_FIELD_OPERAND],
        .scales = buffers->data[SB_SCALES_OPERAND],
        .result = buffers->data[SB_PRODUCT_OPERAND],
    };
    sb_apply_to_elements(buffers->device, &block);
}

/* For one entry of the matrix. */
static const double PRODUCT_NANOSECONDS = 0.1;

struct sb_stream sb_operator_stream(struct sb_operator *op)
{
    enum sb_element element = sb_element_of(op->number);
    int64_t matrix = op->inputs * pitch_of(op);
    return (struct sb_stream){
        .item = "field",
        .frames = op->fields,
        .row = "element",
        .rows = op->elements,
        .row_work = PRODUCT_NANOSECONDS * (double)matrix,
        .operands[SB_FIELD_OPERAND] = {element, .per_row = op->inputs, .input = op->field},
        .operands[SB_PRODUCT_OPERAND] = {element, .per_row = op->outputs, .is_written = true},
        .operands[SB_SCALES_OPERAND] = {element, .per_row = op->is_scaled,
                                        .locate = op->scales_repeat ? locate_repeated : NULL,
                                        .input = op->scales},
        .state_bytes = matrix * sb_number_bytes(op->number),
        .host_bytes = 3 * matrix * (int64_t)sizeof(double),
        .prepare = upload_matrix,
        .block = apply_block,
        .context = op,
    };
}
