/* The watershed of smoothed noise, checked by walking downhill from neighbouring pixels. */
#include <math.h>
#include <stdlib.h>

#include "kernels/cpu/cpu.h"
#include "src/bench/stacks.h"
#include "src/bench/stream.h"
#include "src/watershed/frames.h"
#include "src/watershed/slabs.h"

static const double SIGMA = 4;
enum { SAMPLES = 100000 };

/* Rows of one frame, which are the same whoever makes them. */
static void make_rows(const struct sb_stack *stack, int64_t frame, struct sb_range rows, float *to)
{
    struct sb_convolution gaussian = {*stack, SB_GAUSSIAN, SIGMA};
    int taps = sb_tap_count(&gaussian);
    float *weights = sb_allocate(2 * (int64_t)sizeof *weights * taps);
    const int32_t starts[] = {sb_weigh_taps(&gaussian, 0, 0, weights),
                              sb_weigh_taps(&gaussian, 0, 1, weights + taps)};
    struct sb_range source = sb_stack_elements(stack, (struct sb_piece){{frame, 1}, rows},
                                               rows.first - taps, rows.first + rows.count + taps);
    float *noise = sb_allocate(source.count * (int64_t)sizeof *noise);
#pragma omp parallel for
    for (int64_t i = 0; i < source.count; i++)
        noise[i] = (float)sb_trial_value(SB_FLOAT32, source.first + i);

    struct sb_frames frames = {
        .source = noise,
        .result = to,
        .count = 1,
        .columns = (int)stack->columns,
        .source_rows = (int)(source.count / stack->columns),
        .result_rows = (int)rows.count,
        .top = (int)(rows.first - source.first / stack->columns % stack->rows),
    };
    sb_convolve(&sb_cpu, frames, (struct sb_taps){taps, starts, weights}, NULL);
    free(noise);
    free(weights);
}

static void make_frames(const void *context, struct sb_range elements, void *to)
{
    const struct sb_stack *stack = &((const struct sb_watershed *)context)->stack;
    int64_t pixels = stack->rows * stack->columns;
    for (int64_t done = 0; done < elements.count; done += pixels)
        make_rows(stack, (elements.first + done) / pixels, (struct sb_range){0, stack->rows},
                  (float *)to + done);
}

/* The pixel at which the way down ends, or -1 if that is on a plateau or the way meets an edge. */
static int64_t walk_down(const struct sb_relief *relief, const float *image, int64_t pixel)
{
    const int64_t width = relief->columns;
    const int64_t steps[] = {-width - 1, -width, 1 - width, 1, width + 1, width, width - 1, -1};
    for (;;) {
        int64_t y = pixel / width % relief->rows, x = pixel % width, lowest = pixel;
        bool has_equal = false;
        if (y == 0 || y == relief->rows - 1 || x == 0 || x == width - 1)
            return -1;
        for (int i = 0; i < SB_LENGTH(steps); i++) {
            int64_t other = pixel + steps[i];
            has_equal |= image[other] == image[pixel];
            lowest = relief->sign * image[other] < relief->sign * image[lowest] ? other : lowest;
        }
        if (lowest == pixel)
            return has_equal ? -1 : pixel;
        pixel = lowest;
    }
}

/* The share of pairs whose labels disagree with their ways down. */
static double pair_error(const struct sb_watershed *watershed, const struct sb_device *device,
                         const struct sb_relief *relief)
{
    int64_t pixels = (int64_t)relief->frames * relief->rows * relief->columns;
    if (watershed->min_depth > 0 || isfinite(watershed->min_value) || pixels < 2)
        return -1;
    float *image = sb_allocate(pixels * (int64_t)sizeof *image);
    int32_t *labels = sb_allocate(pixels * (int64_t)sizeof *labels);
    sb_copy_now(device, image, relief->image, pixels * (int64_t)sizeof *image);
    sb_copy_now(device, labels, relief->marks, pixels * (int64_t)sizeof *labels);
    int pairs = 0, wrong = 0;
    for (int sample = 0; sample < SAMPLES; sample++) {
        int64_t pixel = sb_sample_at(sample, pixels - 1);
        int64_t end = walk_down(relief, image, pixel), other = walk_down(relief, image, pixel + 1);
        if (end >= 0 && other >= 0) {
            pairs++;
            wrong += labels[pixel] != labels[end] ||
                     (labels[pixel] == labels[pixel + 1]) != (end == other);
        }
    }
    free(labels);
    free(image);
    return pairs ? (double)wrong / pairs : -1;
}

static double block_error(const void *context, const struct sb_cargo *cargo)
{
    const struct sb_watershed *watershed = context;
    struct sb_extent size = {cargo->piece.frames.count, watershed->stack.rows};
    struct sb_relief relief = sb_lay_out_relief(watershed, size, cargo->data[SB_IMAGE_LANE],
                                                cargo->data[SB_LABELS_LANE], cargo->scratch);
    return pair_error(watershed, cargo->device, &relief);
}

static void bench_slabs(struct sb_job *job, struct sb_bench *bench,
                        const struct sb_watershed *watershed)
{
    struct sb_slabs slabs = sb_plan_slabs(job, watershed);
    sb_allocate_slabs(job, &slabs);
    int64_t columns = slabs.slab.columns;
    struct sb_range held = {slabs.slab.held.first * columns, slabs.slab.held.count * columns};
    float *image = sb_job_allocate(job, &sb_cpu, held.count * (int64_t)sizeof *image);
    make_rows(&watershed->stack, 0, slabs.slab.held, image);
    sb_bench_elements(job, bench, SB_FLOAT32, held, image);
    sb_copy_now(slabs.home, slabs.image, image, held.count * (int64_t)sizeof *image);

    sb_label_slabs(&slabs, 0);
    sb_accept_worst(bench, pair_error(watershed, slabs.home, &slabs.relief));
    for (int64_t i = 0; i < bench->repeat; i++) {
        sb_bench_start(job, bench);
        sb_label_slabs(&slabs, 0);
        sb_bench_stop(job, bench, i, 1);
    }
}

void sb_bench_watershed(struct sb_job *job, struct sb_bench *bench, struct sb_watershed *watershed)
{
    if (watershed->stack.frames == 1) {
        bench_slabs(job, bench, watershed);
        return;
    }
    if (sb_ceil_div(watershed->stack.frames, job->resources.ranks) * watershed->stack.rows *
            watershed->stack.columns >
        INT32_MAX)
        sb_refuse("--shape: a rank's share must have fewer than 2^31 pixels");
    struct sb_stream stream = sb_watershed_stream(watershed);
    sb_bench_stream(job, bench, &stream, (struct sb_trial){make_frames, block_error, watershed});
}
