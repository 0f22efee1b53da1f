#include "src/methods/stacks/phase.h"

#include <math.h>

#include "src/base/error.h"
#include "src/base/world.h"

enum { RESULT, MAGNITUDE, PHASE };

/* Covers pi written with three digits, or in half precision. */
static const double ROUNDING = 2e-3;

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
    struct sb_lane *lanes = stream->lanes;
    lanes[MAGNITUDE] = (struct sb_lane){SB_FLOAT64, .per_row = 1, .input = lanes[RESULT].input};
    lanes[PHASE] = (struct sb_lane){SB_FLOAT64, .per_row = 1, .input = phase->input};
    lanes[RESULT].input = NULL;
    phase->result = lanes[RESULT].element;
    stream->block = combine;
    stream->context = phase;
}

struct span {
    double least, most;
};

static void widen_span(void *context, const struct sb_block_buffers *buffers)
{
    struct span *span = context;
    const double *values = buffers->data[0];
    double least = span->least, most = span->most;
#pragma omp parallel for reduction(min : least) reduction(max : most)
    for (int64_t i = 0; i < buffers->elements[0].count; i++) {
        if (isfinite(values[i])) {
            least = fmin(least, values[i]);
            most = fmax(most, values[i]);
        }
    }
    *span = (struct span){least, most};
}

static struct span find_span(struct sb_job *job, const char *location)
{
    struct sb_input *whole = sb_open_array(job, location, NULL);
    sb_input_follow_file(whole);
    struct span span = {INFINITY, -INFINITY};
    struct sb_stream stream = {
        .item = "element",
        .frames = sb_shape_size(sb_input_shape(whole)),
        .rows = 1,
        .lanes = {{SB_FLOAT64, .per_row = 1, .input = whole}},
        .block = widen_span,
        .context = &span,
    };
    sb_run_survey(job, &stream);
    return (struct span){-sb_most_of_all(-span.least), sb_most_of_all(span.most)};
}

void sb_scale_phase(struct sb_job *job, struct sb_phase *phase, const char *location,
                    const struct sb_reals *range)
{
    struct span span =
        range->count ? (struct span){range->values[0], range->values[1]} : find_span(job, location);
    double width = span.most - span.least;
    if (range->word && !(width > 0))
        sb_refuse("--phase-range auto: %s has no two different values; give LOW,HIGH", location);
    if (range->count || range->word) {
        phase->zero = span.least + width / 2;
        phase->radians_per_unit = 2 * M_PI / width;
        sb_append(&job->note, "phase values of %g and %g are -pi and pi", span.least, span.most);
        return;
    }
    if (!(width >= M_PI * (1 - ROUNDING) && width <= 2 * M_PI * (1 + ROUNDING)))
        sb_refuse("%s: spans %g to %g, which does not look like radians; give the values that mean "
                  "-pi and pi as --phase-range LOW,HIGH, or --phase-range auto to take these two",
                  location, span.least, span.most);
    phase->radians_per_unit = 1;
}
