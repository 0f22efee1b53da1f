#include <stdlib.h>

#include "src/base/allocation.h"
#include "src/base/error.h"
#include "src/bench/separable.h"
#include "src/bench/stream.h"
#include "src/bench/table.h"
#include "src/methods/elements/operator.h"

enum { MATRIX_STREAM = 2, SCALE_STREAM, SAMPLES = 2000 };

static float scale_of(int64_t element)
{
    return (float)(2 + sb_random_at(SCALE_STREAM, element));
}

static void fill_scales(const void *context, struct sb_stream_piece piece, void *const *operands,
                        void *elements)
{
    (void)context;
    (void)operands;
    for (int64_t i = 0; i < piece.rows.count; i++)
        ((float *)elements)[i] = scale_of(piece.rows.first + i);
}

static double product_at(const void *context, int64_t index)
{
    const struct sb_operator *op = context;
    int64_t element = index / op->outputs;
    double sum = 0;
    for (int64_t j = 0; j < op->inputs; j++)
        sum += op->matrix[index % op->outputs * op->inputs + j] *
               sb_trial_value(SB_FLOAT32, element * op->inputs + j);
    return scale_of(element % op->elements) * sum;
}

static double product_error(const void *context, const struct sb_block_buffers *buffers)
{
    return sb_sampled_error(buffers, SB_PRODUCT_OPERAND, SB_FLOAT32, SAMPLES, product_at, context);
}

/* Makes the matrix and the scales itself. */
static void run_operator_trials(struct sb_job *job, struct sb_bench *bench, struct sb_operator op)
{
    double *matrix = sb_allocate(op.outputs * op.inputs * (int64_t)sizeof *matrix);
    sb_own(&job->owner, matrix, free);
    for (int64_t i = 0; i < op.outputs * op.inputs; i++)
        matrix[i] = sb_random_at(MATRIX_STREAM, i);
    op.matrix = matrix;
    op.is_scaled = op.scales_repeat = true;
    struct sb_stream stream = sb_operator_stream(&op);
    stream.operands[SB_SCALES_OPERAND].fill = fill_scales;
    sb_bench_stream(job, bench, &stream, (struct sb_trial){NULL, product_error, &op});
}

void sb_time_elementop(struct sb_job *job, struct sb_bench *bench)
{
    if (bench->shape.axes == 0)
        bench->shape =
            (struct sb_shape){2, {job->resources.device->kind == SB_GPU ? 4000000 : 500000, 35}};
    int64_t nodes = bench->shape.length[bench->shape.axes - 1];
    if (nodes > SB_MOST_ELEMENT_NODES)
        sb_refuse("--shape: the limit for its last axis is %d", SB_MOST_ELEMENT_NODES);
    run_operator_trials(job, bench, sb_operator_for(&bench->shape, nodes, SB_SINGLE));
}
