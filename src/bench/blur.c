/* Each result is checked at random places, against its definition summed directly. */
#include <math.h>
#include <stdlib.h>

#include "src/base/host.h"
#include "src/bench/separable.h"
#include "src/bench/stacks.h"
#include "src/bench/stream.h"
#include "src/bench/table.h"
#include "src/bench/volume_blur.h"
#include "src/commands/blur/blur.h"
#include "src/commands/psf/input.h"
#include "src/commands/psf/output.h"
#include "src/commands/psf/psf.h"
#include "src/commands/shared/blur_axes.h"
#include "src/run/resources.h"

enum { KERNEL_STREAM = 2, MOST_SAMPLES = 500, MOST_ITERATED = 64, MOST_TERMS = 20000000 };

static double tent(double distance)
{
    return fmax(0, 1 - fabs(distance));
}

static double basis_at(const void *context, int64_t index)
{
    const struct sb_shake *shake = context;
    const struct sb_blur_axis *axes = shake->axes;
    int64_t x = index % axes[1].taps - axes[1].taps / 2;
    int64_t y = index / axes[1].taps % axes[0].taps - axes[0].taps / 2;
    int64_t kernel = index / axes[1].taps / axes[0].taps, nodes = axes[0].nodes * axes[1].nodes;
    double moved[2];
    sb_move_node(&shake->poses.all[kernel / nodes], axes, kernel % nodes, moved);
    return tent((double)y - moved[0]) * tent((double)x - moved[1]);
}

/* Most of a kernel is 0, so whole kernels are checked. */
static double basis_error(const void *context, const struct sb_block_buffers *buffers)
{
    int64_t kernels = buffers->piece.frames.count;
    int64_t taps = buffers->elements[SB_KERNELS_OPERAND].count / kernels;
    double wrong = 0, right = 0;
    for (int sample = 0; sample < sb_clamp(MOST_TERMS / 10 / taps, 3, MOST_SAMPLES); sample++) {
        int64_t first = sb_sample_at(sample, kernels) * taps;
        float *kernel =
            sb_fetch(buffers->device, (float *)buffers->data[SB_KERNELS_OPERAND] + first,
                     taps * (int64_t)sizeof *kernel);
        for (int64_t i = 0; i < taps; i++) {
            double value =
                basis_at(context, buffers->elements[SB_KERNELS_OPERAND].first + first + i);
            wrong += (kernel[i] - value) * (kernel[i] - value);
            right += value * value;
        }
        free(kernel);
    }
    return sqrt(wrong / (right > 0 ? right : 1));
}

/* The lens is sharp. */
static void run_basis_trials(struct sb_job *job, struct sb_bench *bench, struct sb_shake *shake)
{
    struct sb_stream stream = sb_basis_stream(shake);
    sb_bench_stream(job, bench, &stream, (struct sb_trial){NULL, basis_error, shake});
}

static float light_at(int64_t index)
{
    return (float)(1.5 + sb_trial_value(SB_FLOAT32, index));
}

static void make_light(const void *context, struct sb_range elements, void *to)
{
    (void)context;
#pragma omp parallel for
    for (int64_t i = 0; i < elements.count; i++)
        ((float *)to)[i] = light_at(elements.first + i);
}

/* A pixel of a frame, which may lie beyond its edge. */
struct pixel {
    int64_t frame, y, x;
};

static struct pixel pixel_at(const struct sb_psf *psf, int64_t index)
{
    int64_t row = index / psf->across.pixels;
    return (struct pixel){row / psf->down.pixels, row % psf->down.pixels,
                          index % psf->across.pixels};
}

static double light_of(const struct sb_psf *psf, struct pixel at)
{
    int64_t row = at.frame * psf->down.pixels + sb_clamp(at.y, 0, psf->down.pixels - 1);
    return light_at(row * psf->across.pixels + sb_clamp(at.x, 0, psf->across.pixels - 1));
}

/* The share of a pixel's light that tap `tap` of its own kernel sends on. */
static double share_of(const struct sb_psf *psf, struct pixel from, int64_t tap)
{
    double y = sb_among_nodes(&psf->down, from.y), x = sb_among_nodes(&psf->across, from.x),
           sum = 0;
    for (int64_t i = (int64_t)y; i <= (int64_t)ceil(y); i++) {
        for (int64_t j = (int64_t)x; j <= (int64_t)ceil(x); j++)
            sum +=
                tent(y - (double)i) * tent(x - (double)j) *
                psf->kernels[(i * psf->across.nodes + j) * psf->down.taps * psf->across.taps + tap];
    }
    return sum;
}

static struct pixel moved_by(const struct sb_psf *psf, struct pixel at, int64_t tap, int sign)
{
    at.y += sign * (tap / psf->across.taps - psf->down.taps / 2);
    at.x += sign * (tap % psf->across.taps - psf->across.taps / 2);
    return at;
}

static double blurred_pixel(const struct sb_psf *psf, struct pixel at, bool is_flat)
{
    double sum = 0;
    for (int64_t tap = 0; tap < psf->down.taps * psf->across.taps; tap++) {
        struct pixel from = moved_by(psf, at, tap, -1);
        sum += share_of(psf, from, tap) * (is_flat ? 1 : light_of(psf, from));
    }
    return sum;
}

static double blurred_at(const void *context, int64_t index)
{
    const struct sb_psf *psf = &((const struct sb_blur *)context)->forward.psf;
    return blurred_pixel(psf, pixel_at(psf, index), false);
}

static double deblurred_at(const void *context, int64_t index)
{
    const struct sb_blur *blur = context;
    const struct sb_psf *psf = &blur->forward.psf;
    bool is_flat = blur->start == SB_FLAT_START;
    struct pixel at = pixel_at(psf, index);
    double sum = 0, coverage = 0;
#pragma omp parallel for reduction(+ : sum, coverage)
    for (int64_t tap = 0; tap < psf->down.taps * psf->across.taps; tap++) {
        struct pixel to = moved_by(psf, at, tap, 1);
        if (to.y < 0 || to.y >= psf->down.pixels || to.x < 0 || to.x >= psf->across.pixels)
            continue;
        coverage += share_of(psf, at, tap);
        sum += share_of(psf, at, tap) * light_of(psf, to) / blurred_pixel(psf, to, is_flat);
    }
    return (is_flat ? 1 : light_of(psf, at)) * sum / coverage;
}

static double error_of_one_pass(struct sb_blur once, const struct sb_block_buffers *buffers)
{
    const struct sb_psf *psf = &once.forward.psf;
    int64_t terms = psf->down.taps * psf->across.taps;
    if (once.iterations > 0) {
        terms *= terms;
    }
    if (once.iterations > 1) {
        once.iterations = 1;
        sb_blur_stream(&once).block(&once, buffers);
    }
    if (terms > 10 * (int64_t)MOST_TERMS)
        return -1;
    return sb_sampled_error(buffers, SB_RESULT_OPERAND, SB_FLOAT32,
                            (int)sb_clamp(MOST_TERMS / terms, 3, MOST_SAMPLES),
                            once.iterations > 0 ? deblurred_at : blurred_at, &once);
}

/* The first iteration from a flat image has steps of its own. All later ones have the steps of the
 * first from the input, so that one is checked too. */
static double blur_error(const void *context, const struct sb_block_buffers *buffers)
{
    struct sb_blur blur = *(const struct sb_blur *)context;
    double error = error_of_one_pass(blur, buffers);
    if (blur.iterations < 2 || blur.start == SB_INPUT_START || error < 0)
        return error;
    blur.start = SB_INPUT_START;
    return error + error_of_one_pass(blur, buffers);
}

/* What an iteration makes of a pixel of the frame `estimate`, if its light stays inside. */
static double iterated_pixel(const struct sb_psf *psf, const float *estimate, struct pixel at)
{
    int64_t taps = (int64_t)psf->down.taps * psf->across.taps, columns = psf->across.pixels;
    double sum = 0, coverage = 0;
#pragma omp parallel for reduction(+ : sum, coverage)
    for (int64_t tap = 0; tap < taps; tap++) {
        struct pixel to = moved_by(psf, at, tap, 1);
        double blurred = 0;
        for (int64_t other = 0; other < taps; other++) {
            struct pixel from = moved_by(psf, to, other, -1);
            blurred += share_of(psf, from, other) * estimate[from.y * columns + from.x];
        }
        coverage += share_of(psf, at, tap);
        sum += share_of(psf, at, tap) * light_of(psf, to) / blurred;
    }
    return estimate[at.y * columns + at.x] * sum / coverage;
}

/* How many pixels have their last iteration checked. They must be a kernel's width from the edges,
 * since the estimate beyond the frame is not part of the result. */
static int last_iteration_samples(const struct sb_psf *psf)
{
    double terms = pow((double)psf->down.taps * psf->across.taps, 2);
    bool has_inside = psf->down.pixels > 2 * (psf->down.taps - 1) &&
                      psf->across.pixels > 2 * (psf->across.taps - 1);
    return has_inside && terms <= 10.0 * MOST_TERMS
               ? (int)sb_clamp((int64_t)(MOST_TERMS / terms), 3, MOST_ITERATED)
               : 0;
}

/* The result that was timed must be one iteration on from that of a run with one fewer. */
static double last_iteration_error(struct sb_blur fewer, const struct sb_block_buffers *buffers)
{
    const struct sb_psf *psf = &fewer.forward.psf;
    int64_t pixels = fewer.stack.rows * fewer.stack.columns;
    int64_t top = psf->down.taps - 1, left = psf->across.taps - 1;
    int64_t rows = fewer.stack.rows - 2 * top, columns = fewer.stack.columns - 2 * left;
    const float *result = buffers->data[SB_RESULT_OPERAND];
    int samples = last_iteration_samples(psf);
    struct pixel places[MOST_ITERATED];
    float timed[MOST_ITERATED];
    for (int i = 0; i < samples; i++) {
        int64_t index = sb_sample_at(i, buffers->piece.frames.count * rows * columns);
        struct pixel at = {index / columns / rows, top + index / columns % rows,
                           left + index % columns};
        sb_copy_now(buffers->device, &timed[i],
                    result + at.frame * pixels + at.y * fewer.stack.columns + at.x, sizeof *timed);
        places[i] = at;
    }

    fewer.iterations--;
    sb_blur_stream(&fewer).block(&fewer, buffers);
    double wrong = 0, right = 0;
    for (int i = 0; i < samples; i++) {
        float *estimate = sb_fetch(buffers->device, result + places[i].frame * pixels,
                                   pixels * (int64_t)sizeof *estimate);
        places[i].frame += buffers->piece.frames.first;
        double value = iterated_pixel(psf, estimate, places[i]);
        wrong += (timed[i] - value) * (timed[i] - value);
        right += value * value;
        free(estimate);
    }
    return sqrt(wrong / right);
}

/* Direct sums through all iterations would take hours, so the last and the first are checked. */
static double timed_error(const void *context, const struct sb_block_buffers *buffers)
{
    const struct sb_blur *blur = context;
    if (blur->iterations <= 1 || last_iteration_samples(&blur->forward.psf) == 0)
        return blur_error(blur, buffers);
    double last = last_iteration_error(*blur, buffers);
    return hypot(last, blur_error(blur, buffers));
}

static struct sb_psf random_psf(struct sb_job *job, const struct sb_bench *bench,
                                const struct sb_stack *stack)
{
    struct sb_shape image = {2, {stack->rows, stack->columns}};
    struct sb_shape grid = {2, {sb_min(8, stack->rows), sb_min(8, stack->columns)}};
    struct sb_blur_axis axes[2];
    sb_blur_axes(&image, bench->grid.axes ? &bench->grid : &grid,
                 bench->size.axes ? &bench->size : &(struct sb_shape){1, {31}}, axes);
    int64_t taps = axes[0].taps * axes[1].taps, count = taps * axes[0].nodes * axes[1].nodes;
    sb_claim_host_memory(&job->resources, count * (int64_t)sizeof(float), "the kernels");
    float *kernels = sb_own_memory(&job->owner, &sb_cpu, count * (int64_t)sizeof *kernels);
    for (int64_t i = 0; i < count; i++)
        kernels[i] = (float)((1.5 + sb_random_at(KERNEL_STREAM, i)) / (1.5 * (double)taps));
    return (struct sb_psf){axes[0], axes[1], kernels};
}

/* The kernels are random. With iterations it is deblur, whose first and last ones are checked. */
static void run_blur_trials(struct sb_job *job, struct sb_bench *bench, int64_t iterations,
                            enum sb_lucy_start start)
{
    if (bench->shape.axes == 0)
        bench->shape = sb_large_frames(job);
    struct sb_stack stack = sb_stack_of(&bench->shape, SB_FLOAT32, "--shape");
    struct sb_blur *blur = sb_new_blur(job->resources.device, &job->owner, stack,
                                       random_psf(job, bench, &stack), iterations);
    blur->start = start;
    struct sb_stream stream = sb_blur_stream(blur);
    bench->rate = (struct sb_rate){"frames_per_second", "frames/s", (double)stack.frames};
    if (blur->iterations > 1 && last_iteration_samples(&blur->forward.psf) == 0)
        bench->unchecked = "the iterations after the first";
    sb_bench_stream(job, bench, &stream, (struct sb_trial){make_light, timed_error, blur});
}

void sb_time_blur(struct sb_job *job, struct sb_bench *bench)
{
    const struct sb_blur_options *opt = job->step->options;
    if (opt->background > 0)
        sb_refuse("--background: a benchmark has none; leave it out");
    if (opt->dims == 3)
        sb_time_volume_blur(job, bench);
    else
        run_blur_trials(job, bench, opt->iterations, opt->start);
}

void sb_time_psf(struct sb_job *job, struct sb_bench *bench)
{
    struct sb_psf_options *opt = job->step->options;
    if (opt->lens_grid.axes)
        sb_refuse("--lens-grid: a benchmark has a sharp lens; leave it out");
    if (!opt->image_shape.axes)
        opt->image_shape = bench->shape.axes ? bench->shape : (struct sb_shape){2, {2048, 2048}};
    if (!opt->size.axes)
        opt->size = (struct sb_shape){1, {job->resources.device->kind == SB_GPU ? 25 : 15}};
    if (!opt->grid.axes)
        opt->grid = (struct sb_shape){2, {8, 8}};
    struct sb_shake shake = sb_describe_shake(job);
    shake.poses = sb_pose_grid(job, shake.axes);
    bench->shape = sb_basis_shape(&shake);
    run_basis_trials(job, bench, &shake);
}
