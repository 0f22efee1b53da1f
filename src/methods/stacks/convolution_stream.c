/* The streams of a convolution: one for frames, and one for volumes. */
#include <string.h>

#include "kernels/base/arena.h"
#include "src/methods/stacks/convolution.h"

enum {
    STARTS_OPERAND = SB_RESULT_OPERAND + 1,
    WEIGHTS_OPERAND,
    Z_STARTS_OPERAND,
    Z_WEIGHTS_OPERAND
};

/* For one pixel, along one axis. */
static const double TAP_NANOSECONDS = 0.15;

static struct sb_range reach_of(const void *context, int64_t item, enum sb_image_axis axis)
{
    return (struct sb_range){sb_weigh_taps(context, item, axis, NULL),
                             sb_taps_along(context, axis)};
}

/* Sets the starts along y and x of `items`, and repeats each pair for so many `frames`. */
static void set_starts(const struct sb_stack_convolution *convolution, struct sb_range items,
                       int64_t frames, int32_t *starts)
{
    for (int64_t item = items.first; item < items.first + items.count; item++) {
        int32_t down = sb_weigh_taps(convolution, item, SB_Y_AXIS, NULL);
        int32_t across = sb_weigh_taps(convolution, item, SB_X_AXIS, NULL);
        for (int64_t frame = 0; frame < frames; frame++) {
            *starts++ = down;
            *starts++ = across;
        }
    }
}

/* The same for the weights. The axis with fewer taps ends in zeros. */
static void set_weights(const struct sb_stack_convolution *convolution, struct sb_range items,
                        int64_t frames, float *weights)
{
    int64_t taps = sb_tap_count(convolution);
    for (int64_t i = 0; i < items.count * frames; i++, weights += 2 * taps) {
        if (i > 0 && (convolution->shift_step == 0 || i % frames > 0)) {
            memcpy(weights, weights - 2 * taps, 2 * taps * sizeof *weights);
            continue;
        }
        memset(weights, 0, 2 * taps * sizeof *weights);
        sb_weigh_taps(convolution, items.first + i / frames, SB_Y_AXIS, weights);
        sb_weigh_taps(convolution, items.first + i / frames, SB_X_AXIS, weights + taps);
    }
}

static struct sb_taps taps_in(const struct sb_stack_convolution *convolution,
                              const struct sb_block_buffers *buffers)
{
    return (struct sb_taps){sb_tap_count(convolution), buffers->data[STARTS_OPERAND],
                            buffers->data[WEIGHTS_OPERAND]};
}

static struct sb_range locate_source(const void *context, struct sb_stream_piece piece)
{
    const struct sb_stack_convolution *convolution = context;
    struct sb_range reach = reach_of(convolution, piece.frames.first, SB_Y_AXIS);
    int64_t top = piece.rows.first + reach.first;
    return sb_stack_elements(&convolution->stack, piece, top,
                             top + piece.rows.count + reach.count - 2);
}

static void fill_frame_starts(const void *context, struct sb_stream_piece piece,
                              void *const *operands, void *elements)
{
    (void)operands;
    set_starts(context, piece.frames, 1, elements);
}

static void fill_frame_weights(const void *context, struct sb_stream_piece piece,
                               void *const *operands, void *elements)
{
    (void)operands;
    set_weights(context, piece.frames, 1, elements);
}

static struct sb_scratch scratch_for_frames(void *context, const struct sb_device *device,
                                            struct sb_block_shape block)
{
    const struct sb_stack_convolution *convolution = context;
    bool takes_two_passes = sb_takes_two_passes(device, sb_tap_count(convolution));
    int64_t pixels = block.frames * block.rows * convolution->stack.columns;
    return (struct sb_scratch){takes_two_passes ? pixels * (int64_t)sizeof(float) : 0};
}

static void convolve_frames(void *context, const struct sb_block_buffers *buffers)
{
    const struct sb_stack_convolution *convolution = context;
    sb_convolve(buffers->device, sb_frames_of(&convolution->stack, buffers),
                taps_in(convolution, buffers), buffers->scratch);
}

static struct sb_stream stream_of_frames(struct sb_stack_convolution *convolution)
{
    int taps = sb_tap_count(convolution);
    struct sb_stream stream = sb_filter_stream(&convolution->stack, SB_FLOAT32, SB_FLOAT32,
                                               sb_taps_along(convolution, SB_Y_AXIS) - 1);
    stream.operands[SB_SOURCE_OPERAND].locate = locate_source;
    stream.operands[STARTS_OPERAND] =
        (struct sb_operand){SB_INT32, .per_frame = 2, .fill = fill_frame_starts};
    stream.operands[WEIGHTS_OPERAND] =
        (struct sb_operand){SB_FLOAT32, .per_frame = 2 * taps, .fill = fill_frame_weights};
    stream.row_work = TAP_NANOSECONDS * 2 * taps * (double)convolution->stack.columns;
    stream.scratch = scratch_for_frames;
    stream.block = convolve_frames;
    stream.context = convolution;
    return stream;
}

static void fill_slice_starts(const void *context, struct sb_stream_piece piece,
                              void *const *operands, void *elements)
{
    (void)operands;
    const struct sb_volume_filter *filter = context;
    set_starts(filter->method, sb_volumes_in(filter, piece), piece.rows.count, elements);
}

static void fill_slice_weights(const void *context, struct sb_stream_piece piece,
                               void *const *operands, void *elements)
{
    (void)operands;
    const struct sb_volume_filter *filter = context;
    set_weights(filter->method, sb_volumes_in(filter, piece), piece.rows.count, elements);
}

static void fill_z_starts(const void *context, struct sb_stream_piece piece, void *const *operands,
                          void *elements)
{
    (void)operands;
    const struct sb_volume_filter *filter = context;
    struct sb_range volumes = sb_volumes_in(filter, piece);
    int32_t *starts = elements;
    for (int64_t i = 0; i < volumes.count; i++)
        starts[i] = sb_weigh_taps(filter->method, volumes.first + i, SB_Z_AXIS, NULL);
}

static void fill_z_weights(const void *context, struct sb_stream_piece piece, void *const *operands,
                           void *elements)
{
    (void)operands;
    const struct sb_volume_filter *filter = context;
    const struct sb_stack_convolution *convolution = filter->method;
    struct sb_range volumes = sb_volumes_in(filter, piece);
    int taps = sb_taps_along(convolution, SB_Z_AXIS);
    float *weights = elements;
    for (int64_t i = 0; i < volumes.count; i++, weights += taps) {
        if (i > 0 && convolution->shift_step == 0)
            memcpy(weights, weights - taps, taps * sizeof *weights);
        else
            sb_weigh_taps(convolution, volumes.first + i, SB_Z_AXIS, weights);
    }
}

/* How a block of volumes is filtered. */
enum route { AT_ONCE, ALONG_Z_ONLY, WITHIN_SLICES_ONLY, ALONG_Z_FIRST };

static enum route route_for(const struct sb_stack_convolution *convolution,
                            const struct sb_device *device, int64_t volumes)
{
    int deep = sb_taps_along(convolution, SB_Z_AXIS), flat = sb_tap_count(convolution);
    bool has_one_filter = volumes == 1 || convolution->shift_step == 0;
    if (device->kind == SB_GPU && has_one_filter && sb_max(deep, flat) <= SB_MOST_FUSED_TAPS)
        return AT_ONCE;
    if (convolution->shifts || (deep > 1 && flat > 1))
        return ALONG_Z_FIRST;
    return deep > 1 ? ALONG_Z_ONLY : WITHIN_SLICES_ONLY;
}

/* The scratch memory of a block. */
struct spare {
    float *slices;   /* The source after the filter along z. */
    void *of_frames; /* That of sb_convolve(). */
};

static struct spare place_spare(const struct sb_volume_filter *filter,
                                const struct sb_device *device, struct sb_block_shape block,
                                struct sb_arena *arena)
{
    enum route route = route_for(filter->method, device, block.frames);
    int64_t row_floats = block.frames * block.rows * filter->stack->columns;
    struct spare spare = {0};
    if (route == ALONG_Z_FIRST)
        spare.slices = sb_take(arena, row_floats * sb_most_source_rows(filter), sizeof(float));
    if (sb_takes_two_passes(device, sb_tap_count(filter->method)))
        spare.of_frames = sb_take(arena, row_floats * filter->strip_rows, sizeof(float));
    return spare;
}

static struct sb_scratch scratch_for_volumes(void *filter, const struct sb_device *device,
                                             struct sb_block_shape block)
{
    struct sb_arena arena = {0};
    place_spare(filter, device, block, &arena);
    return (struct sb_scratch){arena.bytes};
}

/* A move by whole voxels keeps only its one weight, so that it spreads no NaN. */
static struct sb_short_taps short_taps(const struct sb_stack_convolution *convolution,
                                       int64_t volume, enum sb_image_axis axis)
{
    struct sb_short_taps taps = {sb_taps_along(convolution, axis)};
    taps.start = sb_weigh_taps(convolution, volume, axis, taps.weights);
    int used = 0, last = 0;
    for (int tap = 0; tap < taps.count; tap++) {
        used += taps.weights[tap] != 0;
        last = taps.weights[tap] != 0 ? tap : last;
    }
    return used > 1 ? taps : (struct sb_short_taps){1, taps.start + last, {taps.weights[last]}};
}

static void convolve_volumes(void *context, const struct sb_block_buffers *buffers)
{
    const struct sb_volume_filter *filter = context;
    const struct sb_stack_convolution *convolution = filter->method;
    const struct sb_device *device = buffers->device;
    struct sb_volumes volumes = sb_volumes_of(filter, buffers);
    enum route route = route_for(convolution, device, volumes.count);
    if (route == AT_ONCE) {
        struct sb_short_taps taps[SB_IMAGE_AXES];
        for (enum sb_image_axis axis = 0; axis < SB_IMAGE_AXES; axis++)
            taps[axis] = short_taps(convolution, sb_volumes_in(filter, buffers->piece).first, axis);
        sb_convolve_at_once(device, volumes, taps);
        return;
    }

    struct spare spare =
        place_spare(filter, device, (struct sb_block_shape){volumes.count, volumes.result_slices},
                    &(struct sb_arena){buffers->scratch});
    struct sb_frames slices = {
        .source = volumes.source,
        .result = volumes.result,
        .count = volumes.count * volumes.result_slices,
        .columns = volumes.columns,
        .source_rows = volumes.source_rows,
        .result_rows = volumes.result_rows,
        .top = volumes.top,
    };
    if (route == ALONG_Z_FIRST)
        slices.source = volumes.result = spare.slices;
    if (route != WITHIN_SLICES_ONLY)
        sb_convolve_along_z(device, volumes,
                            (struct sb_taps){sb_taps_along(convolution, SB_Z_AXIS),
                                             buffers->data[Z_STARTS_OPERAND],
                                             buffers->data[Z_WEIGHTS_OPERAND]});
    if (route != ALONG_Z_ONLY)
        sb_convolve(device, slices, taps_in(convolution, buffers), spare.of_frames);
}

static struct sb_stream stream_of_volumes(struct sb_stack_convolution *convolution)
{
    int deep = sb_taps_along(convolution, SB_Z_AXIS), flat = sb_tap_count(convolution);
    convolution->volumes = (struct sb_volume_filter){&convolution->stack, reach_of, convolution,
                                                     TAP_NANOSECONDS * (deep + 2 * flat)};
    struct sb_stream stream = sb_volume_stream(&convolution->volumes, SB_FLOAT32, SB_FLOAT32);
    stream.operands[STARTS_OPERAND] =
        (struct sb_operand){SB_INT32, .per_row = 2, .fill = fill_slice_starts};
    stream.operands[WEIGHTS_OPERAND] =
        (struct sb_operand){SB_FLOAT32, .per_row = 2 * flat, .fill = fill_slice_weights};
    stream.operands[Z_STARTS_OPERAND] =
        (struct sb_operand){SB_INT32, .per_frame = 1, .fill = fill_z_starts};
    stream.operands[Z_WEIGHTS_OPERAND] =
        (struct sb_operand){SB_FLOAT32, .per_frame = deep, .fill = fill_z_weights};
    stream.scratch = scratch_for_volumes;
    stream.block = convolve_volumes;
    return stream;
}

struct sb_stream sb_convolution_stream(struct sb_stack_convolution *convolution)
{
    return convolution->stack.dims == 3 ? stream_of_volumes(convolution)
                                        : stream_of_frames(convolution);
}
