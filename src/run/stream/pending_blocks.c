#include "src/run/stream/pending_blocks.h"

#include <stdlib.h>

#include "src/base/allocation.h"
#include "src/run/stream/blocks.h"

/* Rows that are left, and the blocks of the plan that they lie in. */
struct sb_pending_range {
    struct sb_range rows, blocks;
};

struct sb_range sb_rows_of(const struct sb_stream *stream, struct sb_stream_piece piece)
{
    return (struct sb_range){piece.frames.first * stream->rows + piece.rows.first,
                             piece.frames.count * piece.rows.count};
}

struct sb_pending_blocks sb_list_pending_blocks(const struct sb_stream *stream,
                                                const struct sb_range *done, int64_t count)
{
    struct sb_pending_blocks pending = {stream};
    pending.ranges = sb_allocate((count + 1) * (int64_t)sizeof *pending.ranges);
    for (int64_t i = 0, listed = 0; i <= count; i++) {
        int64_t first = i > 0 ? done[i - 1].first + done[i - 1].count : 0;
        int64_t end = i < count ? done[i].first : stream->frames * stream->rows;
        if (first == end)
            continue;
        int64_t block = sb_max(sb_block_at(stream, first), stream->accumulates ? 0 : listed);
        listed = sb_block_at(stream, end - 1) + 1;
        pending.ranges[pending.count++] =
            (struct sb_pending_range){{first, end - first}, {block, listed - block}};
        pending.blocks += listed - block;
    }
    return pending;
}

void sb_free_pending_blocks(struct sb_pending_blocks *pending)
{
    free(pending->ranges);
}

struct sb_stream_piece sb_pending_piece(const struct sb_pending_blocks *pending, int64_t index)
{
    const struct sb_pending_range *stretch = pending->ranges;
    for (; index >= stretch->blocks.count; stretch++)
        index -= stretch->blocks.count;
    struct sb_stream_piece piece = sb_block_piece(pending->stream, stretch->blocks.first + index);
    if (pending->stream->accumulates) {
        int64_t first = sb_max(piece.frames.first, stretch->rows.first);
        int64_t end = sb_min(piece.frames.first + piece.frames.count,
                             stretch->rows.first + stretch->rows.count);
        piece.frames = (struct sb_range){first, end - first};
    }
    return piece;
}
