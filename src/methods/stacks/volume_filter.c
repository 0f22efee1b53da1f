#include "src/methods/stacks/volume_filter.h"

/* A block should have as many slices as its halo. Where those take more than this, a quarter as
 * many will do, since pinning the memory would take longer than copying the halo more often. */
#define LARGE_HALO_BYTES (256 * SB_MIB)

/* A rank gets up to 8 consecutive blocks, and reads their halo once. Strips are cut before the halo
 * becomes the greater part of that. */
enum { MOST_HALO_IN_BLOCKS = 8 };

/* Slices of fewer voxels are not worth cutting only to give each rank some work. */
enum { LARGE_SLICE = 1 << 22 };

static int64_t strips_of(const struct sb_volume_filter *filter)
{
    return sb_ceil_div(filter->stack->rows, filter->strip_rows);
}

static int64_t halo_along(const struct sb_volume_filter *filter, enum sb_image_axis axis)
{
    int64_t length = sb_image_length(filter->stack, axis);
    return sb_min(filter->reach(filter->method, 0, axis).count, length) - 1;
}

int64_t sb_most_source_rows(const struct sb_volume_filter *filter)
{
    return sb_min(filter->strip_rows + halo_along(filter, SB_Y_AXIS), filter->stack->rows);
}

struct sb_range sb_volumes_in(const struct sb_volume_filter *filter, struct sb_stream_piece piece)
{
    return (struct sb_range){piece.frames.first / strips_of(filter), piece.frames.count};
}

/* The indices that those of `part` need, on an axis of this length. */
static struct sb_range widened(struct sb_range part, struct sb_range reach, int64_t length)
{
    int64_t first = part.first + reach.first, last = first + part.count + reach.count - 2;
    first = sb_clamp(first, 0, length - 1);
    return (struct sb_range){first, sb_clamp(last, 0, length - 1) + 1 - first};
}

static struct sb_range result_rows(const void *context, int64_t frame)
{
    const struct sb_volume_filter *filter = context;
    int64_t top = frame % strips_of(filter) * filter->strip_rows;
    return (struct sb_range){top, sb_min(filter->strip_rows, filter->stack->rows - top)};
}

static struct sb_range source_rows(const void *context, int64_t frame)
{
    const struct sb_volume_filter *filter = context;
    if (strips_of(filter) == 1)
        return result_rows(filter, frame);
    return widened(result_rows(filter, frame),
                   filter->reach(filter->method, frame / strips_of(filter), SB_Y_AXIS),
                   filter->stack->rows);
}

static struct sb_range source_slices(const struct sb_volume_filter *filter,
                                     struct sb_stream_piece piece)
{
    struct sb_range volumes = sb_volumes_in(filter, piece);
    if (volumes.count > 1)
        return piece.rows;
    return widened(piece.rows, filter->reach(filter->method, volumes.first, SB_Z_AXIS),
                   filter->stack->depth);
}

static struct sb_range elements_of(const struct sb_volume_filter *filter,
                                   struct sb_stream_piece piece, struct sb_range slices,
                                   struct sb_range rows)
{
    struct sb_range volumes = sb_volumes_in(filter, piece);
    int64_t plane = rows.count * filter->stack->columns;
    return (struct sb_range){(volumes.first * filter->stack->depth + slices.first) * plane,
                             volumes.count * slices.count * plane};
}

static struct sb_range locate_source(const void *filter, struct sb_stream_piece piece)
{
    return elements_of(filter, piece, source_slices(filter, piece),
                       source_rows(filter, piece.frames.first));
}

static struct sb_range locate_result(const void *filter, struct sb_stream_piece piece)
{
    return elements_of(filter, piece, piece.rows, result_rows(filter, piece.frames.first));
}

/* Sets all that depends on the strips. */
static void cut(struct sb_stream *stream, int64_t strips)
{
    struct sb_volume_filter *filter = stream->context;
    const struct sb_stack *stack = filter->stack;
    filter->strip_rows = sb_ceil_div(stack->rows, strips);
    bool is_cut = strips_of(filter) > 1;
    stream->frames = sb_stack_items(stack) * strips_of(filter);
    stream->item = is_cut ? "strip" : "volume";
    stream->row = is_cut ? "partial slice" : "slice";
    /* Progress that was saved with other strips does not count. */
    stream->part.first = is_cut ? filter->strip_rows : 0;

    struct sb_operand *source = &stream->operands[SB_SOURCE_OPERAND];
    struct sb_operand *result = &stream->operands[SB_RESULT_OPERAND];
    int64_t halo = halo_along(filter, SB_Z_AXIS);
    source->per_row = sb_most_source_rows(filter) * stack->columns;
    source->overlap = halo * source->per_row;
    source->strip = is_cut ? source_rows : NULL;
    result->per_row = filter->strip_rows * stack->columns;
    result->strip = is_cut ? result_rows : NULL;

    int64_t slice_bytes = source->per_row * sb_elements[source->element].bytes;
    stream->least_rows = sb_clamp(LARGE_HALO_BYTES / slice_bytes, halo / 4, halo);
    stream->row_work = filter->voxel_work * (double)source->per_row;
}

struct sb_stream sb_volume_stream(struct sb_volume_filter *filter, enum sb_element source,
                                  enum sb_element result)
{
    struct sb_stream stream = {.rows = filter->stack->depth, .context = filter};
    stream.operands[SB_SOURCE_OPERAND] =
        (struct sb_operand){source, .locate = locate_source, .input = filter->stack->input};
    stream.operands[SB_RESULT_OPERAND] =
        (struct sb_operand){result, .locate = locate_result, .is_written = true};
    cut(&stream, 1);
    return stream;
}

/* Of a stream whose plan fits. */
static bool gains_by_narrower_strips(const struct sb_stream *stream, int ranks)
{
    const struct sb_volume_filter *filter = stream->context;
    if (filter->strip_rows <= halo_along(filter, SB_Y_AXIS))
        return false;
    int64_t share = sb_ceil_div(stream->frames * stream->rows, ranks);
    int64_t wanted = sb_min(halo_along(filter, SB_Z_AXIS) / MOST_HALO_IN_BLOCKS, share);
    return stream->plan.block.rows < wanted ||
           (stream->plan.blocks < ranks &&
            stream->operands[SB_RESULT_OPERAND].per_row > LARGE_SLICE);
}

void sb_fit_volume_stream(const struct sb_resources *resources, struct sb_stream *stream)
{
    const struct sb_volume_filter *filter = stream->context;
    for (int64_t strips = 2; filter->strip_rows > 1; strips *= 2) {
        if (sb_stream_fits(resources, stream) &&
            !gains_by_narrower_strips(stream, resources->ranks))
            return;
        cut(stream, strips);
    }
}

struct sb_volumes sb_volumes_of(const struct sb_volume_filter *filter,
                                const struct sb_block_buffers *buffers)
{
    struct sb_stream_piece piece = buffers->piece;
    struct sb_range slices = source_slices(filter, piece);
    struct sb_range rows = source_rows(filter, piece.frames.first);
    struct sb_range own_rows = result_rows(filter, piece.frames.first);
    return (struct sb_volumes){
        .source = buffers->data[SB_SOURCE_OPERAND],
        .result = buffers->data[SB_RESULT_OPERAND],
        .count = piece.frames.count,
        .columns = (int)filter->stack->columns,
        .source_rows = (int)rows.count,
        .result_rows = (int)own_rows.count,
        .source_slices = (int)slices.count,
        .result_slices = (int)piece.rows.count,
        .top = (int)(own_rows.first - rows.first),
        .front = (int)(piece.rows.first - slices.first),
    };
}
