#include "src/methods/stacks/average.h"

#include "src/base/world.h"

/* So many sums stay in the first-level cache while a block's frames are added to them. */
enum { PART = 2048 };

static void clear_sums(void *context, const struct sb_device *device, void *state)
{
    (void)state;
    const struct sb_average *average = context;
    sb_device_clear(device, SB_COMPUTE, average->pixels,
                    average->stack.rows * average->stack.columns * (int64_t)sizeof(double));
}

static void add_block(void *context, const struct sb_block_buffers *buffers)
{
    const struct sb_average *average = context;
    const float *source = buffers->data[SB_SOURCE_OPERAND];
    int64_t pixels = buffers->piece.rows.count * average->stack.columns;
    double *sums = average->pixels + buffers->piece.rows.first * average->stack.columns;
#pragma omp parallel for
    for (int64_t first = 0; first < pixels; first += PART) {
        for (int64_t frame = 0; frame < buffers->piece.frames.count; frame++) {
            for (int64_t i = first; i < sb_min(first + PART, pixels); i++)
                sums[i] += source[frame * pixels + i];
        }
    }
}

struct sb_stream sb_average_survey(struct sb_average *average)
{
    const struct sb_stack *stack = &average->stack;
    struct sb_stream stream = {
        .item = "frame",
        .frames = stack->frames,
        .row = "row",
        .rows = stack->rows,
        .prepare = clear_sums,
        .block = add_block,
        .context = average,
    };
    stream.operands[SB_SOURCE_OPERAND] = (struct sb_operand){
        SB_FLOAT32, .per_row = stack->columns, .input = stack->input, .must_be_finite = true};
    return stream;
}

void sb_end_average(struct sb_average *average)
{
    int64_t count = average->stack.rows * average->stack.columns;
    sb_sum_reals_over_all(average->pixels, count);
#pragma omp parallel for
    for (int64_t i = 0; i < count; i++)
        average->pixels[i] /= (double)average->stack.frames;
}
