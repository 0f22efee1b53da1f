#include "src/methods/switching/search.h"

#include <math.h>
#include <stdlib.h>

#include "src/base/allocation.h"
#include "src/base/host.h"
#include "src/base/world.h"
#include "src/io/input_selection.h"

/* The best steps, the map, its heights as they are written, and what its avalanches are traced
 * with. */
enum { MAP_BYTES_PER_PIXEL = 37, STEPS_IN_ONE_MESSAGE = 1 << 18 };

/* To add a pixel to the sum of a window. */
static const double TERM_NANOSECONDS = 0.4;

/* The narrowest that holds an element exactly. */
static const struct pixel {
    enum sb_element element;
    enum sb_pixel_type type;
} pixel_for[SB_ELEMENTS] = {
    [SB_BOOL] = {SB_UINT8, SB_U8_PIXELS},       [SB_UINT8] = {SB_UINT8, SB_U8_PIXELS},
    [SB_INT8] = {SB_INT16, SB_I16_PIXELS},      [SB_INT16] = {SB_INT16, SB_I16_PIXELS},
    [SB_UINT16] = {SB_UINT16, SB_U16_PIXELS},   [SB_INT32] = {SB_INT64, SB_I64_PIXELS},
    [SB_UINT32] = {SB_INT64, SB_I64_PIXELS},    [SB_INT64] = {SB_INT64, SB_I64_PIXELS},
    [SB_UINT64] = {SB_UINT64, SB_U64_PIXELS},   [SB_FLOAT16] = {SB_FLOAT32, SB_F32_PIXELS},
    [SB_FLOAT32] = {SB_FLOAT32, SB_F32_PIXELS}, [SB_FLOAT64] = {SB_FLOAT64, SB_F64_PIXELS},
};

static int64_t band_pixels(const struct sb_switching *switching)
{
    return switching->band.count * switching->stack.columns;
}

/* A frame that is reflected at an end lies among these too. */
static struct sb_range locate_windows(const void *context, struct sb_stream_piece piece)
{
    const struct sb_switching *switching = context;
    int h = switching->rule.half_width;
    int64_t first = sb_max(0, piece.frames.first - switching->rule.gap - h + 1);
    int64_t end = sb_min(switching->stack.frames, piece.frames.first + piece.frames.count + h);
    return (struct sb_range){first * band_pixels(switching),
                             (end - first) * band_pixels(switching)};
}

static void forget_steps(void *context, const struct sb_device *device, void *state)
{
    sb_forget_steps(device, state, band_pixels(context));
}

static void search_block(void *context, const struct sb_block_buffers *buffers)
{
    const struct sb_switching *switching = context;
    struct sb_step_search search = {
        .rule = switching->rule,
        .type = pixel_for[switching->stack.element].type,
        .source = buffers->data[0],
        .source_first = buffers->elements[0].first / band_pixels(switching),
        .stack_frames = switching->stack.frames,
        .pixels = band_pixels(switching),
        .frames = buffers->piece.frames,
        .best = buffers->state,
    };
    sb_search_steps(buffers->device, &search);
}

double sb_change_of(struct sb_best_step step)
{
    if (!isfinite(step.score))
        return NAN;
    return step.when % 2 ? 0 - step.score : step.score;
}

static void keep_better(const void *offered, void *kept, int64_t count)
{
    const struct sb_best_step *others = offered;
    struct sb_best_step *best = kept;
    for (int64_t i = 0; i < count; i++) {
        if (sb_is_better_step(others[i], best[i]))
            best[i] = others[i];
    }
}

static int64_t map_pixels(const struct sb_switching *switching)
{
    return switching->has_map ? switching->stack.rows * switching->stack.columns : 0;
}

void sb_draw_switch_map(struct sb_switching *switching)
{
    int64_t pixels = map_pixels(switching);
    for (int64_t i = 0; i < pixels; i++) {
        struct sb_best_step step = switching->best[i];
        switching->map.frames[i] = isfinite(step.score) ? (int32_t)(step.when / 2) : -1;
        switching->map.heights[i] = sb_change_of(step) / switching->rule.half_width;
    }
}

static void merge_steps(void *context, const struct sb_device *device, void *state)
{
    struct sb_switching *switching = context;
    int64_t pixels = band_pixels(switching), most = sb_min(pixels, STEPS_IN_ONE_MESSAGE);
    struct sb_best_step *steps = sb_allocate(most * (int64_t)sizeof *steps);
    for (int64_t first = 0; first < pixels; first += most) {
        int64_t count = sb_min(most, pixels - first);
        sb_copy_now(device, steps, (struct sb_best_step *)state + first,
                    count * (int64_t)sizeof *steps);
        sb_combine_on_first(steps, (int)count, sizeof *steps, keep_better);
        if (switching->has_map)
            keep_better(steps,
                        switching->best + switching->band.first * switching->stack.columns + first,
                        count);
    }
    free(steps);
}

struct sb_stream sb_switching_stream(struct sb_switching *switching)
{
    const struct sb_stack *stack = &switching->stack;
    int64_t pixels = band_pixels(switching);
    int64_t overlap = 2 * switching->rule.half_width + switching->rule.gap - 1;
    return (struct sb_stream){
        .item = "frame",
        .frames = stack->frames,
        .rows = 1,
        .least_frames = overlap,
        .operands = {{pixel_for[stack->element].element, .per_frame = pixels,
                      .overlap = sb_min(overlap, stack->frames - 1) * pixels,
                      .locate = locate_windows, .input = stack->input}},
        .part = switching->band.count < stack->rows ? switching->band : (struct sb_range){0},
        .state_bytes = pixels * (int64_t)sizeof(struct sb_best_step),
        .host_bytes = stack->rows * stack->columns * MAP_BYTES_PER_PIXEL,
        .prepare = forget_steps,
        .block = search_block,
        .merge = merge_steps,
        .context = switching,
    };
}

/* Windows of floats are added up anew at each frame. Those of integers slide, which is light. */
static double work_of(const struct sb_switching *switching)
{
    bool slides = sb_elements[switching->stack.element].kind != 'f';
    return slides
               ? 0
               : TERM_NANOSECONDS * 2 * switching->rule.half_width * (double)band_pixels(switching);
}

static struct sb_stream open_band(struct sb_switching *switching, int64_t top)
{
    const struct sb_stack *stack = &switching->stack;
    switching->band = (struct sb_range){top, sb_min(switching->band_rows, stack->rows - top)};
    sb_input_crop(stack->input, stack->shape.axes - 2, switching->band);
    return sb_switching_stream(switching);
}

void sb_plan_switching(const struct sb_resources *resources, struct sb_report *report,
                       struct sb_switching *switching)
{
    const struct sb_stack *stack = &switching->stack;
    /* A block that is a small part of its overlap would spend its time on that. */
    int64_t enough = sb_min(switching->rule.half_width / 4, stack->frames / resources->ranks);
    switching->has_map = resources->rank == 0;
    switching->band_rows = stack->rows;
    struct sb_stream stream = open_band(switching, 0);
    while (switching->band_rows > 1 &&
           (!sb_stream_fits(resources, &stream) || stream.plan.block.frames < enough)) {
        switching->band_rows = sb_ceil_div(switching->band_rows, 2);
        stream = open_band(switching, 0);
    }
    /* Only memory decides on the bands, since each has the stack read again. */
    stream.row_work = work_of(switching);
    sb_plan_stream(resources, report, &stream);
    if (switching->band_rows < stack->rows)
        sb_append(&report->arrangement, ", for each of %s of rows",
                  sb_count_text(sb_ceil_div(stack->rows, switching->band_rows), "band").text);
}

int64_t sb_begin_switching(struct sb_owner *owner, struct sb_switching *switching)
{
    const struct sb_stack *stack = &switching->stack;
    int64_t pixels = map_pixels(switching);
    switching->map =
        (struct sb_switch_map){stack->rows, stack->columns,
                               sb_own_memory(owner, &sb_cpu, pixels * (int64_t)sizeof(int32_t)),
                               sb_own_memory(owner, &sb_cpu, pixels * (int64_t)sizeof(double))};
    int64_t best_bytes = pixels * (int64_t)sizeof *switching->best;
    switching->best = sb_own_memory(owner, &sb_cpu, best_bytes);
    sb_forget_steps(&sb_cpu, switching->best, pixels);
    return best_bytes;
}

struct sb_stream sb_plan_band(const struct sb_resources *resources, struct sb_switching *switching,
                              int64_t top)
{
    struct sb_stream stream = open_band(switching, top);
    stream.row_work = work_of(switching);
    /* No band is larger than the one that was planned. */
    sb_stream_fits(resources, &stream);
    return stream;
}
