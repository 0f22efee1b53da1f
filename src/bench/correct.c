/* Random frames, with a random dark and gain. Pixels are checked against the definition. */
#include "src/commands/correct/correct.h"

#include <math.h>
#include <stdlib.h>

#include "src/base/host.h"
#include "src/bench/stacks.h"
#include "src/bench/stream.h"
#include "src/bench/table.h"
#include "src/methods/stacks/correction.h"

enum { SAMPLES = 2000, MOST_CHECKED_FRAMES = 4 };

/* About a third of the random pixels are further than this from their median. */
static const double STANDARD_THRESHOLD = 20000;

static void make_calibration(struct sb_job *job, struct sb_correction *correction)
{
    const struct sb_stack *stack = &correction->stack;
    correction->has_dark = correction->has_gain = true;
    int64_t bytes = sb_calibration_bytes(correction, stack->rows);
    sb_claim_host_memory(&job->resources, bytes, "the dark and flat images");
    struct sb_calibration images =
        sb_calibration_in(correction, stack->rows, sb_own_memory(&job->owner, &sb_cpu, bytes));
#pragma omp parallel for
    for (int64_t i = 0; i < stack->rows * stack->columns; i++) {
        images.dark[i] = (float)(110 + 10 * sb_trial_value(SB_FLOAT32, 2 * i));
        images.gain[i] = (float)(1 + 0.2 * sb_trial_value(SB_FLOAT32, 2 * i + 1));
    }
    correction->rule.calibration = images;
}

/* It is rounded as the kernel's is, since rounding can take a pixel across the threshold. */
static float calibrated_at(const struct sb_correction *correction, int64_t frame, int64_t y,
                           int64_t x)
{
    const struct sb_stack *stack = &correction->stack;
    const struct sb_calibration *images = &correction->rule.calibration;
    int64_t pixel =
        sb_clamp(y, 0, stack->rows - 1) * stack->columns + sb_clamp(x, 0, stack->columns - 1);
    float raw = (float)sb_trial_value(SB_UINT16, frame * stack->rows * stack->columns + pixel);
    return (raw - images->dark[pixel]) * images->gain[pixel];
}

static float despeckled_at(const struct sb_correction *correction, int64_t frame, int64_t pixel)
{
    int64_t y = pixel / correction->stack.columns, x = pixel % correction->stack.columns;
    float sorted[9];
    for (int i = 0; i < 9; i++) {
        float value = calibrated_at(correction, frame, y + i / 3 - 1, x + i % 3 - 1);
        int place = i;
        for (; place > 0 && sorted[place - 1] > value; place--)
            sorted[place] = sorted[place - 1];
        sorted[place] = value;
    }
    float own = calibrated_at(correction, frame, y, x);
    return fabsf(own - sorted[4]) > correction->rule.threshold ? sorted[4] : own;
}

static double sum_of_frame(const struct sb_correction *correction, int64_t frame)
{
    double sum = 0;
#pragma omp parallel for reduction(+ : sum)
    for (int64_t pixel = 0; pixel < correction->stack.rows * correction->stack.columns; pixel++)
        sum += despeckled_at(correction, frame, pixel);
    return sum;
}

struct scaled_frames {
    const struct sb_correction *correction;
    double scale;
};

static double corrected_at(const void *context, int64_t index)
{
    const struct scaled_frames *frames = context;
    int64_t pixels = frames->correction->stack.rows * frames->correction->stack.columns;
    return frames->scale * despeckled_at(frames->correction, index / pixels, index % pixels);
}

/* A frame's scale takes long to find in this way, so with --normalise a few frames are checked. */
static double correction_error(const void *context, const struct sb_block_buffers *buffers)
{
    const struct sb_correction *correction = context;
    struct scaled_frames expected = {correction, 1};
    if (!correction->normalises)
        return sb_sampled_error(buffers, SB_RESULT_OPERAND, SB_FLOAT32, SAMPLES, corrected_at,
                                &expected);
    struct sb_range frames = buffers->piece.frames, all = buffers->elements[SB_RESULT_OPERAND];
    int64_t each = all.count / frames.count;
    double squares = 0;
    for (int sample = 0; sample < MOST_CHECKED_FRAMES; sample++) {
        int64_t i = sb_sample_at(sample, frames.count);
        struct sb_block_buffers one = *buffers;
        one.data[SB_RESULT_OPERAND] = (float *)buffers->data[SB_RESULT_OPERAND] + i * each;
        one.elements[SB_RESULT_OPERAND] = (struct sb_range){all.first + i * each, each};
        expected.scale = correction->sums[0] / sum_of_frame(correction, frames.first + i);
        double error =
            sb_sampled_error(&one, SB_RESULT_OPERAND, SB_FLOAT32, SAMPLES, corrected_at, &expected);
        squares += error * error;
    }
    return sqrt(squares / MOST_CHECKED_FRAMES);
}

void sb_time_correct(struct sb_job *job, struct sb_bench *bench)
{
    const struct sb_correct_options *opt = job->step->options;
    struct sb_correction correction =
        sb_plain_correction(sb_bench_stack(job, bench, 256, SB_UINT16));
    bool has_threshold = sb_given(&job->step->settings, &opt->despeckle);
    correction.rule.despeckles = true;
    correction.rule.threshold = (float)(has_threshold ? opt->despeckle : STANDARD_THRESHOLD);
    correction.normalises = opt->normalise;
    make_calibration(job, &correction);
    double first_sum = opt->normalise ? sum_of_frame(&correction, 0) : 0;
    correction.sums = &first_sum;

    struct sb_stream stream = sb_correction_stream(&job->resources, &correction);
    stream.merge = NULL; /* Else the calibration would count as a result, and be sent each time. */
    sb_bench_stream(job, bench, &stream, (struct sb_trial){NULL, correction_error, &correction});
}
