#include "src/run/stream/blocks.h"

#include "kernels/base/arena.h"
#include "src/io/input_read.h"

enum { LONGEST_RUN = 8 };

static int64_t bands(const struct sb_stream *stream, struct sb_block_shape block)
{
    return sb_ceil_div(stream->rows, block.rows);
}

struct sb_stream_plan sb_size_stream(const struct sb_stream *stream, struct sb_block_shape block,
                                     int slots, const struct sb_resources *resources)
{
    struct sb_scratch scratch = {0};
    if (stream->scratch)
        scratch = stream->scratch(stream->context, resources->device, block);
    struct sb_stream_plan plan = {
        .block = block,
        .blocks = sb_ceil_div(stream->frames, block.frames) * bands(stream, block),
        .scratch_bytes = scratch.device_bytes,
    };
    plan.slots = (int)sb_min(slots, sb_ceil_div(plan.blocks, resources->ranks));
    plan.device_bytes = plan.scratch_bytes + stream->state_bytes;
    plan.host_bytes = resources->host_bytes_taken + stream->host_bytes + scratch.host_bytes +
                      (resources->device->is_host ? plan.device_bytes : 0);

    for (int i = 0; i < SB_MOST_OPERANDS; i++) {
        const struct sb_operand *operand = &stream->operands[i];
        int64_t elements = sb_operand_size(operand, block.frames, block.rows) + operand->overlap;
        plan.operand_bytes[i] = sb_aligned(elements * sb_elements[operand->element].bytes);
        plan.host_bytes += plan.slots * plan.operand_bytes[i];
        plan.device_bytes += operand->stays_on_host ? 0 : plan.slots * plan.operand_bytes[i];
        if (operand->input)
            plan.host_bytes += sb_input_expect(operand->input, elements, operand->element);
    }
    return plan;
}

struct sb_stream_piece sb_block_piece(const struct sb_stream *stream, int64_t block)
{
    struct sb_block_shape size = stream->plan.block;
    int64_t frame = block / bands(stream, size) * size.frames;
    int64_t row = block % bands(stream, size) * size.rows;
    return (struct sb_stream_piece){{frame, sb_min(size.frames, stream->frames - frame)},
                                    {row, sb_min(size.rows, stream->rows - row)}};
}

int64_t sb_block_at(const struct sb_stream *stream, int64_t row)
{
    struct sb_block_shape size = stream->plan.block;
    return row / stream->rows / size.frames * bands(stream, size) + row % stream->rows / size.rows;
}

struct sb_range sb_operand_elements(const struct sb_stream *stream, int operand,
                                    struct sb_stream_piece piece)
{
    const struct sb_operand *it = &stream->operands[operand];
    if (it->locate)
        return it->locate(stream->context, piece);
    int64_t first_row = piece.frames.first * stream->rows + piece.rows.first;
    return (struct sb_range){piece.frames.first * it->per_frame + first_row * it->per_row,
                             sb_operand_size(it, piece.frames.count, piece.rows.count)};
}

int64_t sb_stream_rounds(int64_t blocks, int ranks)
{
    return sb_ceil_div(blocks, (int64_t)LONGEST_RUN * ranks);
}

struct sb_range sb_stream_run(int64_t blocks, int64_t round, int rank, int ranks)
{
    return sb_share(blocks, round * ranks + rank, sb_stream_rounds(blocks, ranks) * ranks);
}

int64_t sb_stream_turns(int64_t blocks, int rank, int ranks)
{
    int64_t turns = 0;
    for (int64_t round = 0; round < sb_stream_rounds(blocks, ranks); round++)
        turns += sb_stream_run(blocks, round, rank, ranks).count;
    return turns;
}
