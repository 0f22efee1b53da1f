#include "src/methods/stacks/correction.h"

#include <math.h>
#include <stdlib.h>

#include "kernels/base/arena.h"
#include "src/base/allocation.h"
#include "src/base/world.h"

struct sb_correction sb_plain_correction(struct sb_stack stack)
{
    enum sb_element element = stack.element;
    return (struct sb_correction){
        stack,
        {.is_uint16 = element == SB_UINT16 || element == SB_UINT8},
        .found.first_unscaled = SB_ALL_SCALED,
    };
}

static struct sb_calibration take_calibration(const struct sb_correction *correction, int64_t rows,
                                              struct sb_arena *arena)
{
    int64_t pixels = rows * correction->stack.columns;
    struct sb_calibration calibration = {0};
    if (correction->has_dark)
        calibration.dark = sb_take(arena, pixels, sizeof *calibration.dark);
    if (correction->has_gain)
        calibration.gain = sb_take(arena, pixels, sizeof *calibration.gain);
    if (correction->has_mask)
        calibration.mask = sb_take(arena, pixels, sizeof *calibration.mask);
    return calibration;
}

int64_t sb_calibration_bytes(const struct sb_correction *correction, int64_t rows)
{
    struct sb_arena arena = {0};
    take_calibration(correction, rows, &arena);
    return arena.bytes;
}

struct sb_calibration sb_calibration_in(const struct sb_correction *correction, int64_t rows,
                                        void *memory)
{
    return take_calibration(correction, rows, &(struct sb_arena){memory});
}

static struct sb_calibration starting_at(struct sb_calibration images, int64_t pixel)
{
    return (struct sb_calibration){images.dark ? images.dark + pixel : NULL,
                                   images.gain ? images.gain + pixel : NULL,
                                   images.mask ? images.mask + pixel : NULL};
}

/* Unlike sb_copy_now(), this does not wait for other blocks to enter or leave the device. */
static void copy_in_turn(const struct sb_device *device, void *to, void *from, int64_t bytes)
{
    sb_device_transfer(device, SB_COMPUTE, (struct sb_copy){to, 0, from, 0, bytes, 1});
    sb_device_host_wait(device, sb_device_mark(device, SB_COMPUTE));
}

static void send_calibration(const struct sb_device *device, struct sb_calibration to,
                             struct sb_calibration from, int64_t pixels)
{
    if (from.dark)
        copy_in_turn(device, to.dark, from.dark, pixels * (int64_t)sizeof *from.dark);
    if (from.gain)
        copy_in_turn(device, to.gain, from.gain, pixels * (int64_t)sizeof *from.gain);
    if (from.mask)
        copy_in_turn(device, to.mask, from.mask, pixels);
}

/* The parts of the stream's state. */
struct state {
    struct sb_calibration calibration;
    int64_t *replaced;
    int64_t bytes;
};

static struct state lay_out_state(const struct sb_correction *correction, void *memory)
{
    struct sb_arena arena = {memory};
    struct state state = {0};
    if (correction->keeps_calibration)
        state.calibration = take_calibration(correction, correction->stack.rows, &arena);
    if (correction->rule.despeckles)
        state.replaced = sb_take(&arena, 1, sizeof *state.replaced);
    state.bytes = arena.bytes;
    return state;
}

static void prepare_state(void *context, const struct sb_device *device, void *memory)
{
    const struct sb_correction *correction = context;
    struct state state = lay_out_state(correction, memory);
    if (correction->keeps_calibration)
        send_calibration(device, state.calibration, correction->rule.calibration,
                         correction->stack.rows * correction->stack.columns);
    if (state.replaced)
        sb_device_clear(device, SB_COMPUTE, state.replaced, sizeof *state.replaced);
}

/* The parts of a block's scratch. */
struct work {
    struct sb_calibration calibration;
    double *partial_sums, *sums;
    float *scales;
    int64_t bytes;
};

static struct work lay_out_work(const struct sb_correction *correction,
                                const struct sb_device *device, struct sb_block_shape block,
                                void *scratch)
{
    const struct sb_stack *stack = &correction->stack;
    struct sb_arena arena = {scratch};
    struct work work = {0};
    if (!device->is_host && !correction->keeps_calibration) {
        int64_t rows = block.rows + (correction->rule.despeckles ? 2 : 0);
        work.calibration = take_calibration(correction, sb_min(rows, stack->rows), &arena);
    }
    if (correction->normalises) {
        int64_t each = sb_count_partial_sums(device, block.rows, stack->columns);
        work.partial_sums = sb_take(&arena, block.frames * each, sizeof *work.partial_sums);
        work.sums = sb_take(&arena, block.frames, sizeof *work.sums);
        work.scales = sb_take(&arena, block.frames, sizeof *work.scales);
    }
    work.bytes = arena.bytes;
    return work;
}

static struct sb_scratch size_work(void *context, const struct sb_device *device,
                                   struct sb_block_shape block)
{
    const struct sb_correction *correction = context;
    int64_t each = correction->normalises ? sizeof(double) + sizeof(float) : 0;
    return (struct sb_scratch){lay_out_work(correction, device, block, NULL).bytes,
                               block.frames * each};
}

/* A block, as its kernels see it. */
struct block {
    const struct sb_device *device;
    struct sb_frames frames;
    struct sb_pixel_rule rule;
    struct work work;
};

static struct block begin_block(const struct sb_correction *correction,
                                const struct sb_block_buffers *buffers)
{
    const struct sb_stack *stack = &correction->stack;
    struct sb_block_shape extent = {buffers->piece.frames.count, buffers->piece.rows.count};
    struct block block = {buffers->device, sb_frames_of(stack, buffers), correction->rule,
                          lay_out_work(correction, buffers->device, extent, buffers->scratch)};
    int64_t first = (buffers->piece.rows.first - block.frames.top) * stack->columns;
    struct sb_calibration on_host = starting_at(correction->rule.calibration, first);
    if (block.device->is_host) {
        block.rule.calibration = on_host;
    } else if (correction->keeps_calibration) {
        block.rule.calibration =
            starting_at(lay_out_state(correction, buffers->state).calibration, first);
    } else {
        block.rule.calibration = block.work.calibration;
        send_calibration(block.device, block.work.calibration, on_host,
                         block.frames.source_rows * stack->columns);
    }
    return block;
}

/* Returns the sum of each frame of the block, in host memory that is to be freed. */
static double *measure(const struct block *block)
{
    sb_sum_corrected_frames(block->device, block->frames, block->rule, block->work.partial_sums,
                            block->work.sums);
    int64_t bytes = block->frames.count * (int64_t)sizeof(double);
    double *sums = sb_allocate(bytes);
    copy_in_turn(block->device, sums, block->work.sums, bytes);
    return sums;
}

static float scale_of(struct sb_correction *correction, int64_t frame, double sum)
{
    float scale = (float)(correction->sums[0] / sum);
    if (scale > 0 && isfinite(scale))
        return scale;
    correction->found.first_unscaled = sb_min(correction->found.first_unscaled, frame);
    return 1;
}

static void find_scales(struct sb_correction *correction, const struct block *block,
                        struct sb_stream_piece piece)
{
    double *sums = piece.rows.count == correction->stack.rows ? measure(block) : NULL;
    int64_t bytes = piece.frames.count * (int64_t)sizeof(float);
    float *scales = sb_allocate(bytes);
    for (int64_t i = 0, frame = piece.frames.first; i < piece.frames.count; i++, frame++)
        scales[i] = scale_of(correction, frame, sums ? sums[i] : correction->sums[frame]);
    copy_in_turn(block->device, block->work.scales, scales, bytes);
    free(scales);
    free(sums);
}

/* To normalise, it corrects the frames twice: once for their sums, and once for the result. That
 * moves fewer bytes than scaling a stored result would. */
static void correct_block(void *context, const struct sb_block_buffers *buffers)
{
    struct sb_correction *correction = context;
    struct block block = begin_block(correction, buffers);
    if (correction->normalises)
        find_scales(correction, &block, buffers->piece);
    block.rule.replaced = lay_out_state(correction, buffers->state).replaced;
    sb_correct_frames(block.device, block.frames, block.rule, block.work.scales);
    correction->examined += block.frames.count * block.frames.result_rows * block.frames.columns;
}

/* Each rank then counts from 0 again. */
static void merge_findings(void *context, const struct sb_device *device, void *memory)
{
    struct sb_correction *correction = context;
    struct sb_correction_findings *found = &correction->found;
    found->first_unscaled = sb_least_of_all(found->first_unscaled);
    if (!correction->rule.despeckles)
        return;
    int64_t *replaced = lay_out_state(correction, memory).replaced,
            counts[2] = {correction->examined};
    sb_copy_now(device, &counts[1], replaced, sizeof *replaced);
    sb_device_clear(device, SB_COMPUTE, replaced, sizeof *replaced);
    correction->examined = 0;
    sb_sum_over_all(counts, SB_LENGTH(counts));
    found->examined += counts[0];
    found->replaced += counts[1];
}

static struct sb_range locate_source(const void *context, struct sb_stream_piece piece)
{
    const struct sb_correction *correction = context;
    int64_t halo = correction->rule.despeckles;
    return sb_stack_elements(&correction->stack, piece, piece.rows.first - halo,
                             piece.rows.first + piece.rows.count - 1 + halo);
}

static struct sb_stream describe_stream(struct sb_correction *correction)
{
    const struct sb_pixel_rule *rule = &correction->rule;
    struct sb_stream stream =
        sb_filter_stream(&correction->stack, rule->is_uint16 ? SB_UINT16 : SB_FLOAT32, SB_FLOAT32,
                         rule->despeckles ? 2 : 0);
    stream.operands[SB_SOURCE_OPERAND].locate = locate_source;
    stream.operands[SB_SOURCE_OPERAND].must_be_finite = rule->despeckles || correction->normalises;
    stream.scratch = size_work;
    stream.context = correction;
    return stream;
}

struct sb_stream sb_correction_stream(const struct sb_resources *resources,
                                      struct sb_correction *correction)
{
    struct sb_stream stream = describe_stream(correction);
    stream.block = correct_block;
    stream.prepare = prepare_state;
    stream.merge = merge_findings;
    if (correction->normalises)
        stream.least_frames = 1;
    int64_t bytes = sb_calibration_bytes(correction, correction->stack.rows);
    correction->keeps_calibration =
        !resources->device->is_host && sb_true_on_all(bytes <= resources->device_bytes / 2);
    stream.state_bytes = lay_out_state(correction, NULL).bytes;
    return stream;
}

int64_t sb_frames_to_measure(const struct sb_stream *stream)
{
    return stream->plan.block.rows < stream->rows ? stream->frames : 1;
}

static void measure_block(void *context, const struct sb_block_buffers *buffers)
{
    struct sb_correction *correction = context;
    struct block block = begin_block(correction, buffers);
    double *sums = measure(&block);
    for (int64_t i = 0; i < buffers->piece.frames.count; i++)
        correction->sums[buffers->piece.frames.first + i] += sums[i];
    free(sums);
}

struct sb_stream sb_brightness_survey(struct sb_correction *correction, int64_t frames)
{
    struct sb_stream stream = describe_stream(correction);
    stream.frames = frames;
    stream.operands[SB_RESULT_OPERAND] = (struct sb_operand){0};
    stream.block = measure_block;
    return stream;
}
