#include "src/methods/blur/blur.h"

#include <math.h>
#include <stdlib.h>

#include "kernels/base/arena.h"
#include "kernels/blur/lucy.h"
#include "src/base/allocation.h"

static void release(void *blur)
{
    sb_end_blur(&((struct sb_blur *)blur)->forward);
    free(blur);
}

static double brightest_of(const struct sb_psf *psf)
{
    int64_t taps = (int64_t)psf->down.taps * psf->across.taps;
    double brightest = 0;
    for (int64_t node = 0; node < (int64_t)psf->down.nodes * psf->across.nodes; node++) {
        double light = 0;
        for (int64_t i = 0; i < taps; i++)
            light += psf->kernels[node * taps + i];
        brightest = fmax(brightest, light);
    }
    return brightest;
}

struct sb_blur *sb_new_blur(const struct sb_device *device, struct sb_owner *owner,
                            struct sb_stack stack, struct sb_psf psf, int64_t iterations)
{
    struct sb_blur *blur = sb_allocate(sizeof *blur);
    sb_own(owner, blur, release);
    blur->stack = stack;
    blur->iterations = iterations;
    blur->brightest = brightest_of(&psf);
    sb_plan_blur(&blur->forward, device, psf, iterations > 0);
    return blur;
}

static struct sb_images observed_like(const struct sb_blur *blur, void *data, int64_t frames)
{
    return (struct sb_images){data, frames, (int)blur->stack.rows, (int)blur->stack.columns};
}

static struct sb_images extended_like(const struct sb_blur *blur, void *data, int64_t frames)
{
    const struct sb_psf *psf = &blur->forward.psf;
    return (struct sb_images){data, frames, psf->down.pixels + psf->down.taps - 1,
                              psf->across.pixels + psf->across.taps - 1};
}

/* Of so many extended frames; 0 for a blur, which needs none. */
static int64_t extended_bytes(const struct sb_blur *blur, int64_t frames)
{
    struct sb_images images = extended_like(blur, NULL, blur->iterations > 0 ? frames : 0);
    return sb_aligned(images.count * images.rows * images.columns * (int64_t)sizeof(float));
}

/* With a background, the brightness of a flat start matters. */
static bool starts_from_mean(const struct sb_blur *blur)
{
    return blur->start == SB_FLAT_START && blur->background > 0;
}

static int64_t light_bytes(const struct sb_blur *blur, int64_t frames)
{
    return starts_from_mean(blur) ? sb_light_bytes(frames, blur->stack.rows * blur->stack.columns)
                                  : 0;
}

static struct sb_scratch scratch_for(void *context, const struct sb_device *device,
                                     struct sb_block_shape block)
{
    (void)device;
    struct sb_blur *blur = context;
    return (struct sb_scratch){2 * extended_bytes(blur, block.frames) +
                               light_bytes(blur, block.frames) +
                               sb_size_blur(&blur->forward, block.frames)};
}

static void prepare(void *context, const struct sb_device *device, void *state)
{
    (void)device;
    sb_load_blur(&((struct sb_blur *)context)->forward, state);
}

static void blur_block(void *context, const struct sb_block_buffers *buffers)
{
    sb_apply_blur(&((struct sb_blur *)context)->forward, false, buffers->data[SB_SOURCE_OPERAND],
                  buffers->data[SB_RESULT_OPERAND], buffers->piece.frames.count, buffers->scratch);
}

/* Until the end, the result's operand holds Ax and its ratio. */
static void deblur_block(void *context, const struct sb_block_buffers *buffers)
{
    struct sb_blur *blur = context;
    const struct sb_device *device = buffers->device;
    int64_t frames = buffers->piece.frames.count, pixels = blur->stack.rows * blur->stack.columns;
    float *observed = buffers->data[SB_SOURCE_OPERAND], *ratios = buffers->data[SB_RESULT_OPERAND];
    struct sb_arena scratch = {buffers->scratch};
    float *estimate = sb_take(&scratch, extended_bytes(blur, frames), 1);
    float *excess = sb_take(&scratch, extended_bytes(blur, frames), 1);
    void *sums = sb_take(&scratch, light_bytes(blur, frames), 1);
    void *work = sb_take(&scratch, 0, 1);
    float least_coverage = (float)(SB_LEAST_COVERAGE * blur->brightest);
    struct sb_images one = extended_like(blur, NULL, 1);
    int64_t extended_pixels = (int64_t)one.rows * one.columns;
    if (!blur->weights) {
        blur->weights = (float *)((char *)buffers->state + blur->forward.table_bytes);
        sb_fill_ones(device, ratios, pixels);
        sb_apply_blur(&blur->forward, true, ratios, blur->weights, 1, work);
        sb_invert_coverage(device, blur->weights, extended_pixels, least_coverage);
    }

    if (starts_from_mean(blur))
        sb_spread_light(device, sb_sum_light(device, observed, frames, pixels, sums),
                        extended_like(blur, estimate, frames),
                        1 / (blur->brightest * (double)pixels));
    else
        sb_recentre(device, observed_like(blur, observed, frames),
                    extended_like(blur, estimate, frames), (float)(1 / blur->brightest));
    bool has_flat_steps = blur->start == SB_FLAT_START && !starts_from_mean(blur);
    if (has_flat_steps) {
        sb_fill_ones(device, excess, frames * extended_pixels);
        sb_apply_blur(&blur->forward, false, excess, ratios, frames, work);
        sb_compare_flat(device, observed, ratios, frames * pixels, least_coverage);
        sb_apply_blur(&blur->forward, true, ratios, excess, frames, work);
        sb_correct_flat(device, extended_like(blur, estimate, frames), excess, blur->weights);
    }
    for (int64_t i = has_flat_steps; i < blur->iterations; i++) {
        sb_apply_blur(&blur->forward, false, estimate, ratios, frames, work);
        sb_compare_blurred(device, observed, ratios, frames * pixels, blur->background);
        sb_apply_blur(&blur->forward, true, ratios, excess, frames, work);
        sb_correct_estimate(device, extended_like(blur, estimate, frames), excess, blur->weights);
    }
    sb_recentre(device, extended_like(blur, estimate, frames), observed_like(blur, ratios, frames),
                1);
}

struct sb_stream sb_blur_stream(struct sb_blur *blur)
{
    int64_t pixels = blur->stack.rows * blur->stack.columns;
    return (struct sb_stream){
        .item = "frame",
        .frames = blur->stack.frames,
        .rows = 1,
        .row_work = sb_blur_work(&blur->forward) * (double)sb_max(1, 2 * blur->iterations),
        .operands =
            {
                [SB_SOURCE_OPERAND] = {SB_FLOAT32, pixels, .input = blur->stack.input,
                                       .must_be_finite = true},
                [SB_RESULT_OPERAND] = {SB_FLOAT32, pixels, .is_written = true,
                                       .must_be_finite = true},
            },
        .state_bytes = blur->forward.table_bytes + extended_bytes(blur, 1),
        .host_bytes = blur->forward.host_bytes,
        .scratch = scratch_for,
        .prepare = prepare,
        .block = blur->iterations > 0 ? deblur_block : blur_block,
        .context = blur,
    };
}
