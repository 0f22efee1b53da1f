/* The arithmetic of a stream's blocks: their sizes, their places and their owners. */
#ifndef SB_BLOCKS_H
#define SB_BLOCKS_H

#include "src/run/stream/stream.h"

static inline bool sb_operand_comes_in(const struct sb_operand *operand)
{
    return operand->input || operand->fill;
}

/* The number of an operand's elements in `frames` frames of `rows` rows, without the overlap. */
static inline int64_t sb_operand_size(const struct sb_operand *operand, int64_t frames,
                                      int64_t rows)
{
    return frames * (operand->per_frame + rows * operand->per_row);
}

/* Everything in a plan that follows from the size of a block and the number of slots. */
struct sb_stream_plan sb_size_stream(const struct sb_stream *stream, struct sb_block_shape block,
                                     int slots, const struct sb_resources *resources);

struct sb_stream_piece sb_block_piece(const struct sb_stream *stream, int64_t block);

/* Returns the block that contains `row`, which is counted through all frames. */
int64_t sb_block_at(const struct sb_stream *stream, int64_t row);

struct sb_range sb_operand_elements(const struct sb_stream *stream, int operand,
                                    struct sb_stream_piece piece);

/* Blocks are dealt in rounds. In each, a rank gets a run of consecutive ones, so that an overlap is
 * seldom read twice. */
int64_t sb_stream_rounds(int64_t blocks, int ranks);
struct sb_range sb_stream_run(int64_t blocks, int64_t round, int rank, int ranks);

/* Returns the number of blocks that `rank` gets in all rounds together. */
int64_t sb_stream_turns(int64_t blocks, int rank, int ranks);

#endif
