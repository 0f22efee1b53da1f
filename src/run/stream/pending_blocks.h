/* The blocks of a stream that are still to be done. Nothing here is collective.
 *
 * Progress is counted in rows, through all frames, so that it does not depend on the plan. */
#ifndef SB_RUN_STREAM_PENDING_BLOCKS_H
#define SB_RUN_STREAM_PENDING_BLOCKS_H

#include "src/run/stream/stream.h"

struct sb_pending_blocks {
    const struct sb_stream *stream;
    int64_t blocks;
    struct sb_pending_range *ranges;
    int64_t count;
};

/* Lists the blocks that remain after `done`, which are `count` ranges of rows in order. A block
 * that is partly done is cut down to its remaining rows if the stream `accumulates`, and is
 * otherwise done again. */
struct sb_pending_blocks sb_list_pending_blocks(const struct sb_stream *stream,
                                                const struct sb_range *done, int64_t count);
void sb_free_pending_blocks(struct sb_pending_blocks *pending);

struct sb_stream_piece sb_pending_piece(const struct sb_pending_blocks *pending, int64_t index);

struct sb_range sb_rows_of(const struct sb_stream *stream, struct sb_stream_piece piece);

#endif
