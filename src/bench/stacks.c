/* Each result is checked at random places, against its definition summed directly. */
#include "src/bench/stacks.h"

#include <math.h>
#include <stdlib.h>

#include "src/base/allocation.h"
#include "src/bench/stream.h"
#include "src/bench/table.h"
#include "src/commands/patches.h"
#include "src/commands/shift.h"
#include "src/commands/smooth.h"
#include "src/commands/sobel.h"
#include "src/commands/switchtime/switchtime.h"

enum { SAMPLES = 2000 };

struct sb_stack sb_bench_stack(const struct sb_job *job, struct sb_bench *bench, int64_t gpu_frames,
                               enum sb_element element)
{
    int64_t frames = job->resources.device->kind == SB_GPU ? gpu_frames : gpu_frames / 8;
    if (bench->shape.axes == 0)
        bench->shape = (struct sb_shape){3, {frames, 1024, 1024}};
    return sb_stack_of(&bench->shape, element, "--shape");
}

struct sb_stack sb_bench_images(const struct sb_job *job, struct sb_bench *bench, int64_t dims,
                                int64_t gpu_frames, enum sb_element element)
{
    return dims == 3 ? sb_stack_in(dims, sb_bench_shape(job, bench, 1024), element, "--shape")
                     : sb_bench_stack(job, bench, gpu_frames, element);
}

struct sb_shape sb_large_frames(const struct sb_job *job)
{
    int64_t frames = job->resources.device->kind == SB_GPU ? 64 : 2;
    return (struct sb_shape){3, {sb_max(frames, job->resources.ranks), 2048, 2048}};
}

/* The pixel so far from the one at `index`, or the nearest that its frame or volume has. */
static double pixel_near(const struct sb_stack *stack, int64_t index, int64_t on, int64_t down,
                         int64_t right)
{
    int64_t plane = stack->rows * stack->columns, z = index / plane % stack->depth;
    int64_t x = index % stack->columns, y = index / stack->columns % stack->rows;
    index += (sb_clamp(z + on, 0, stack->depth - 1) - z) * plane;
    index += (sb_clamp(y + down, 0, stack->rows - 1) - y) * stack->columns;
    return sb_trial_value(stack->element, index + sb_clamp(x + right, 0, stack->columns - 1) - x);
}

/* The pixels along one axis that make one of the result, and their weights. */
struct span {
    int64_t first, count;
    double *weights; /* To be freed. */
};

/* Taps beyond an edge are added to the edge's own, so that a sum has no more terms than the image
 * has pixels. */
static struct span span_at(const struct sb_stack_convolution *convolution, enum sb_image_axis axis,
                           int64_t place, int64_t length)
{
    bool is_filtered = axis != SB_Z_AXIS || convolution->stack.dims == 3;
    int taps = is_filtered ? sb_taps_along(convolution, axis) : 1;
    float *weights = sb_allocate(taps * (int64_t)sizeof *weights);
    weights[0] = 1;
    place += is_filtered ? sb_weigh_taps(convolution, 0, axis, weights) : 0;
    struct span span = {sb_clamp(place, 0, length - 1)};
    span.count = sb_clamp(place + taps - 1, 0, length - 1) + 1 - span.first;
    span.weights = sb_allocate(span.count * (int64_t)sizeof *span.weights);
    for (int tap = 0; tap < taps; tap++)
        span.weights[sb_clamp(place + tap, 0, length - 1) - span.first] += weights[tap];
    free(weights);
    return span;
}

static double convolved_at(const void *context, int64_t index)
{
    const struct sb_stack_convolution *convolution = context;
    const struct sb_stack *stack = &convolution->stack;
    int64_t row = index / stack->columns, slice = row / stack->rows, z = slice % stack->depth;
    struct span deep = span_at(convolution, SB_Z_AXIS, z, stack->depth);
    struct span down = span_at(convolution, SB_Y_AXIS, row % stack->rows, stack->rows);
    struct span across = span_at(convolution, SB_X_AXIS, index % stack->columns, stack->columns);
    double sum = 0;
    for (int64_t k = 0; k < deep.count; k++) {
        for (int64_t i = 0; i < down.count; i++) {
            row = (slice - z + deep.first + k) * stack->rows + down.first + i;
            for (int64_t j = 0; j < across.count; j++)
                sum += sb_trial_value(stack->element, row * stack->columns + across.first + j) *
                       deep.weights[k] * down.weights[i] * across.weights[j];
        }
    }
    free(deep.weights);
    free(down.weights);
    free(across.weights);
    return sum;
}

static double convolution_error(const void *context, const struct sb_block_buffers *buffers)
{
    const struct sb_stack_convolution *convolution = context;
    int64_t terms = (int64_t)sb_tap_count(convolution) * sb_tap_count(convolution);
    if (convolution->stack.dims == 3)
        terms *= sb_taps_along(convolution, SB_Z_AXIS);
    return sb_sampled_error(buffers, SB_RESULT_OPERAND, SB_FLOAT32,
                            (int)sb_clamp(20000000 / terms, 4, SAMPLES), convolved_at, context);
}

static void run_convolution_trials(struct sb_job *job, struct sb_bench *bench,
                                   struct sb_stack_convolution *convolution)
{
    struct sb_stream stream = sb_convolution_stream(convolution);
    sb_bench_stream(job, bench, &stream, (struct sb_trial){NULL, convolution_error, convolution});
}

struct edges {
    const struct sb_stack *stack;
    struct sb_sobel sobel;
};

static double edge_at(const void *context, int64_t index)
{
    const struct edges *edges = context;
    int reach = edges->stack->dims == 3;
    double gx = 0, gy = 0, gz = 0;
    for (int z = -reach; z <= reach; z++) {
        int of_slice = 1 + reach - abs(z);
        for (int y = -1; y <= 1; y++) {
            for (int x = -1; x <= 1; x++) {
                double pixel = pixel_near(edges->stack, index, z, y, x);
                gx += x * (2 - abs(y)) * of_slice * pixel;
                gy += y * (2 - abs(x)) * of_slice * pixel;
                gz += z * (2 - abs(x)) * (2 - abs(y)) * pixel;
            }
        }
    }
    double edge = edges->sobel.scale * (edges->sobel.euclidean ? hypot(hypot(gx, gy), gz)
                                                               : fabs(gx) + fabs(gy) + fabs(gz));
    return edges->sobel.to_bytes ? fmin(floor(edge), UINT8_MAX) : (float)edge;
}

static double sobel_error(const void *context, const struct sb_block_buffers *buffers)
{
    const struct edges *edges = context;
    return sb_sampled_error(buffers, SB_RESULT_OPERAND,
                            edges->sobel.to_bytes ? SB_UINT8 : SB_FLOAT32, SAMPLES, edge_at, edges);
}

static void run_sobel_trials(struct sb_job *job, struct sb_bench *bench,
                             const struct sb_stream *stream, const struct sb_stack *stack,
                             struct sb_sobel sobel)
{
    struct edges edges = {stack, sobel};
    sb_bench_stream(job, bench, stream, (struct sb_trial){NULL, sobel_error, &edges});
}

/* The place of centre `index` along an axis, and in `*count` how many there are. */
static int64_t centre_on_axis(const struct sb_patching *patching, int64_t length, int64_t index,
                              int64_t *count)
{
    int64_t margin = patching->drops ? patching->radius * patching->spacing : 0;
    int64_t first = sb_round_up(margin, patching->stride);
    *count = sb_ceil_div(length - margin - first, patching->stride);
    return first + index % *count * patching->stride;
}

static double patch_at(const void *context, int64_t index)
{
    const struct sb_patching *patching = context;
    const struct sb_stack *slices = &patching->slices;
    int64_t side = 2 * patching->radius + 1, floats = 2 * patching->echoes, across = 0, down = 0;
    int64_t j = index / floats % side, i = index / floats / side % side;
    int64_t patch = index / floats / side / side, reach = patching->radius * patching->spacing;
    int64_t column = centre_on_axis(patching, slices->columns, patch, &across);
    int64_t row = centre_on_axis(patching, slices->rows, patch / across, &down);
    if (sb_min(sb_min(row, slices->rows - 1 - row), sb_min(column, slices->columns - 1 - column)) <
        reach)
        return -1;
    row += patch / across / down * slices->rows + i * patching->spacing - reach;
    column += j * patching->spacing - reach;
    return sb_trial_value(SB_COMPLEX64, (row * slices->columns + column) * floats + index % floats);
}

static double patch_error(const void *context, const struct sb_block_buffers *buffers)
{
    return sb_sampled_error(buffers, SB_PATCHES_OPERAND, SB_FLOAT32, SAMPLES, patch_at, context);
}

static void run_patching_trials(struct sb_job *job, struct sb_bench *bench,
                                struct sb_patching *patching)
{
    sb_begin_patch_count(&job->owner, patching);
    sb_end_patch_count(patching);
    struct sb_stream stream = sb_patching_stream(patching);
    sb_bench_stream(job, bench, &stream, (struct sb_trial){NULL, patch_error, patching});
}

static double pixel_in_time(const struct sb_switching *switching, int64_t pixel, int64_t t)
{
    const struct sb_stack *stack = &switching->stack;
    while (switching->rule.edge == SB_REFLECT && (t < 0 || t >= stack->frames))
        t = t < 0 ? -1 - t : 2 * stack->frames - 1 - t;
    t = sb_clamp(t, 0, stack->frames - 1);
    return sb_trial_value(stack->element, t * stack->rows * stack->columns + pixel);
}

static bool is_right_step(const struct sb_switching *switching, struct sb_range frames,
                          int64_t pixel, struct sb_best_step found)
{
    struct sb_step_rule rule = switching->rule;
    double least = INFINITY, best_change = 0;
    int64_t best = 0;
    for (int64_t t = frames.first; t < frames.first + frames.count; t++) {
        double change = 0;
        for (int k = 0; k < rule.half_width; k++)
            change += pixel_in_time(switching, pixel, t + 1 + k) -
                      pixel_in_time(switching, pixel, t - rule.gap - k);
        const double scores[] = {
            [SB_FALLING] = change, [SB_RISING] = -change, [SB_EITHER_WAY] = -fabs(change)};
        if (scores[rule.polarity] < least) {
            least = scores[rule.polarity];
            best_change = change;
            best = t;
        }
    }
    return found.when / 2 == best && sb_change_of(found) == best_change;
}

/* The share of pixels that are wrong. */
static double switching_error(const void *context, const struct sb_block_buffers *buffers)
{
    const struct sb_switching *switching = context;
    int64_t terms = buffers->piece.frames.count * switching->rule.half_width;
    int samples = (int)sb_clamp(10000000 / terms, 2, SAMPLES), wrong = 0;
    for (int sample = 0; sample < samples; sample++) {
        int64_t pixel = sb_sample_at(sample, switching->stack.rows * switching->stack.columns);
        struct sb_best_step found;
        sb_copy_now(buffers->device, &found, (struct sb_best_step *)buffers->state + pixel,
                    sizeof found);
        wrong += !is_right_step(switching, buffers->piece.frames, pixel, found);
    }
    return (double)wrong / samples;
}

static void run_switching_trials(struct sb_job *job, struct sb_bench *bench,
                                 struct sb_switching *switching)
{
    struct sb_stream stream = sb_switching_stream(switching);
    sb_bench_stream(job, bench, &stream, (struct sb_trial){NULL, switching_error, switching});
}

void sb_time_patches(struct sb_job *job, struct sb_bench *bench)
{
    const struct sb_patches_options *opt = job->step->options;
    int64_t side = job->resources.device->kind == SB_GPU ? 512 : 256;
    if (bench->shape.axes == 0)
        bench->shape = (struct sb_shape){3, {side, side, 6}};
    struct sb_patching patching = sb_describe_patches(opt, bench->shape, "--shape");
    run_patching_trials(job, bench, &patching);
}

void sb_time_shift(struct sb_job *job, struct sb_bench *bench)
{
    static const double standard[] = {3.3, -2.7, 1.4};
    const struct sb_shift_options *opt = job->step->options;
    sb_check_shift_along_z(job->step);
    struct sb_stack_convolution shift = {
        sb_bench_images(job, bench, opt->dims, 256, SB_FLOAT32), opt->interp,
        .shifts = sb_has_one_shift(job->step) ? opt->by : standard};
    run_convolution_trials(job, bench, &shift);
}

void sb_time_smooth(struct sb_job *job, struct sb_bench *bench)
{
    const struct sb_smooth_options *opt = job->step->options;
    struct sb_reals sigma = opt->sigma.count ? opt->sigma : (struct sb_reals){1, .values = {2}};
    struct sb_stack_convolution gaussian =
        sb_describe_gaussian(&sigma, sb_bench_images(job, bench, opt->dims, 256, SB_FLOAT32));
    run_convolution_trials(job, bench, &gaussian);
}

void sb_time_sobel(struct sb_job *job, struct sb_bench *bench)
{
    const struct sb_sobel_options *opt = job->step->options;
    struct sb_edges edges =
        sb_describe_edges(opt, sb_bench_images(job, bench, opt->dims, 256, SB_FLOAT32));
    struct sb_stream stream = sb_edges_stream(&edges);
    run_sobel_trials(job, bench, &stream, &edges.stack, edges.sobel);
}

void sb_time_switchtime(struct sb_job *job, struct sb_bench *bench)
{
    struct sb_switching switching = sb_describe_switching(
        job->step->options, sb_bench_stack(job, bench, 1000, SB_UINT16), "--shape");
    run_switching_trials(job, bench, &switching);
}
