/* The watershed of smoothed noise. */
#include <stdlib.h>

#include "src/base/error.h"
#include "src/base/host.h"
#include "src/bench/basins.h"
#include "src/bench/stream.h"
#include "src/bench/table.h"
#include "src/commands/watershed.h"
#include "src/methods/stacks/convolution.h"
#include "src/methods/watershed/frames.h"
#include "src/methods/watershed/slabs.h"

static const double SIGMA = 4;

/* Rows of one frame, which are the same whoever makes them. */
static void make_rows(const struct sb_stack *stack, int64_t frame, struct sb_range rows, float *to)
{
    struct sb_convolution gaussian = {*stack, SB_GAUSSIAN, SIGMA};
    int taps = sb_tap_count(&gaussian);
    float *weights = sb_allocate(2 * (int64_t)sizeof *weights * taps);
    const int32_t starts[] = {sb_weigh_taps(&gaussian, 0, 0, weights),
                              sb_weigh_taps(&gaussian, 0, 1, weights + taps)};
    struct sb_range source = sb_stack_elements(stack, (struct sb_stream_piece){{frame, 1}, rows},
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

static double block_error(const void *context, const struct sb_block_buffers *buffers)
{
    const struct sb_watershed *watershed = context;
    struct sb_extent size = {buffers->piece.frames.count, watershed->stack.rows};
    struct sb_relief relief = sb_lay_out_relief(watershed, size, buffers->data[SB_IMAGE_LANE],
                                                buffers->data[SB_LABELS_LANE], buffers->scratch);
    int64_t *counts = sb_fetch(buffers->device, buffers->data[SB_COUNT_LANE],
                               size.frames * (int64_t)sizeof *counts);
    double error = 0;
    for (int frame = 0; frame < relief.frames; frame++)
        error += sb_basins_error(watershed, buffers->device, &relief, frame, counts[frame]);
    free(counts);
    return error;
}

static void bench_slabs(struct sb_job *job, struct sb_bench *bench,
                        const struct sb_watershed *watershed)
{
    struct sb_slabs slabs = sb_plan_slabs(&job->resources, &job->report, watershed);
    sb_allocate_slabs(&job->owner, &slabs);
    int64_t columns = slabs.slab.columns;
    struct sb_range held = {slabs.slab.held.first * columns, slabs.slab.held.count * columns};
    float *image = sb_own_memory(&job->owner, &sb_cpu, held.count * (int64_t)sizeof *image);
    make_rows(&watershed->stack, 0, slabs.slab.held, image);
    sb_bench_elements(job, bench, SB_FLOAT32, held, image);
    sb_copy_now(slabs.staging.device, slabs.image, image, held.count * (int64_t)sizeof *image);

    const struct sb_relief *relief = &slabs.relief;
    int64_t count = 0, bytes = held.count * (int64_t)sizeof(int32_t);
    while (sb_bench_next(bench)) {
        if (bench->is_last) {
            sb_poison(slabs.staging.device, relief->levels, bytes);
            sb_poison(slabs.staging.device, relief->marks, bytes);
            sb_poison(slabs.staging.device, relief->parents, bytes);
        }
        sb_bench_start(job, bench);
        count = sb_label_slabs(&slabs, 0);
        sb_bench_stop(job, bench);
    }
    /* With the neighbours' own labels in the halos, the check reaches across the seams. */
    struct sb_halos halos;
    sb_open_halos(&halos, &slabs.slab, slabs.staging.device, relief->marks, sizeof(int32_t));
    sb_refresh_halos(&halos);
    sb_close_halos(&halos);
    sb_accept_worst(
        bench, held.count ? sb_basins_error(watershed, slabs.staging.device, relief, 0, count) : 0);
}

static void run_watershed_trials(struct sb_job *job, struct sb_bench *bench,
                                 struct sb_watershed *watershed)
{
    bench->unchecked = "the areas and centroids of the basins";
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

void sb_time_watershed(struct sb_job *job, struct sb_bench *bench)
{
    int64_t side = job->resources.device->kind == SB_GPU ? 8192 : 2048;
    if (bench->shape.axes == 0)
        bench->shape = (struct sb_shape){2, {side, side}};
    struct sb_watershed watershed =
        sb_describe_watershed(job->step, sb_stack_of(&bench->shape, SB_FLOAT32, "--shape"));
    run_watershed_trials(job, bench, &watershed);
}
