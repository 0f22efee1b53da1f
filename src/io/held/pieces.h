/* The elements of a temporary output.
 *
 * A rank that reads a piece of another rank sends it a request. The other rank answers whenever it
 * waits: in sb_agree(), which follows every read, in a stream, or for an answer of its own. So this
 * needs only messages between main threads, and works on any nodes and with any MPI. */
#ifndef SB_HELD_PIECES_H
#define SB_HELD_PIECES_H

#include "src/io/held/held.h"

/* Keeps a region whose steps are 1. Not collective. */
void sb_keep_piece(struct sb_held *held, int dataset, const struct sb_subarray *region,
                   const void *data, bool is_on_gpu);

/* Collective. Tells all ranks where the pieces are. */
void sb_share_pieces(struct sb_held *held);

/* Reads a region whose steps are positive. Other threads may call it as they call a reader. */
void sb_read_pieces(const struct sb_held *held, int dataset, const struct sb_subarray *region,
                    void *to, bool is_to_gpu);

/* Answers the requests that have arrived. It is for sb_set_service(). */
void sb_answer_requests(void);

#endif
