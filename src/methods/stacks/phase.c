#include "src/methods/stacks/phase.h"

#include <math.h>

enum { RESULT, MAGNITUDE, PHASE };

static void combine(void *context, const struct sb_block_buffers *buffers)
{
    const struct sb_phase *phase = context;
    const double *magnitudes = buffers->data[MAGNITUDE], *phases = buffers->data[PHASE];
    float *singles = buffers->data[RESULT];
    double *doubles = buffers->data[RESULT];
#pragma omp parallel for
    for (int64_t i = 0; i < buffers->elements[RESULT].count; i++) {
        double angle = (phases[i] - phase->zero) * phase->radians_per_unit;
        double re = magnitudes[i] * cos(angle), im = magnitudes[i] * sin(angle);
        if (phase->result == SB_COMPLEX64) {
            singles[2 * i] = (float)re;
            singles[2 * i + 1] = (float)im;
        } else {
            doubles[2 * i] = re;
            doubles[2 * i + 1] = im;
        }
    }
}

void sb_add_phase(struct sb_stream *stream, struct sb_phase *phase)
{
    struct sb_operand *operands = stream->operands;
    operands[MAGNITUDE] =
        (struct sb_operand){SB_FLOAT64, .per_row = 1, .input = operands[RESULT].input};
    operands[PHASE] = (struct sb_operand){SB_FLOAT64, .per_row = 1, .input = phase->input};
    operands[RESULT].input = NULL;
    phase->result = operands[RESULT].element;
    stream->block = combine;
    stream->context = phase;
}

static void widen_span(void *context, const struct sb_block_buffers *buffers)
{
    struct sb_span *span = context;
    const double *values = buffers->data[0];
    double least = span->least, most = span->most;
#pragma omp parallel for reduction(min : least) reduction(max : most)
    for (int64_t i = 0; i < buffers->elements[0].count; i++) {
        if (isfinite(values[i])) {
            least = fmin(least, values[i]);
            most = fmax(most, values[i]);
        }
    }
    *span = (struct sb_span){least, most};
}

struct sb_stream sb_span_survey(struct sb_input *input, struct sb_span *span)
{
    *span = (struct sb_span){INFINITY, -INFINITY};
    return (struct sb_stream){
        .item = "element",
        .frames = sb_shape_size(sb_input_shape(input)),
        .rows = 1,
        .operands = {{SB_FLOAT64, .per_row = 1, .input = input}},
        .block = widen_span,
        .context = span,
    };
}
