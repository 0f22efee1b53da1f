/* Within a node, the pieces pass through a window of pinned host memory that all its ranks map. One
 * rank's device writes a piece there and another's reads it, so MPI copies nothing.
 *
 * Each rank has a few slots in the window. A slot takes the pieces of one of the rank's own
 * chunks, in the order of the node, whichever way they travel. */
#include <stdlib.h>

#include "kernels/base/arena.h"
#include "mpi/context/shared_memory.h"
#include "mpi/transport/carriers.h"

/* One slot is being read and one is being written. With a third, the next chunk can already be in
 * the queue, and so the device keeps working while the ranks meet. */
enum { SLOTS = 3 };

struct window {
    struct sb_shared_memory memory;
    int64_t slot_count;
    struct sb_range slots[]; /* The bytes of each rank's first slot, which its others follow. */
};

/* Where in a slot of `owner` the piece for `other` starts. Both are ranks of the node. */
static int64_t offset_in_slot(const struct sb_redistribution *move, int64_t chunk, int owner,
                              int other)
{
    int64_t offset = 0;
    for (int before = 0; before < other; before++) {
        if (before != owner)
            offset += sb_aligned(
                sb_piece_between(move, chunk, move->neighbours[owner], move->neighbours[before])
                    .bytes);
    }
    return offset;
}

/* It declines if the node has no room for the window. */
static void *open_window(struct sb_redistribution *move)
{
    const struct sb_context *node = &move->node;
    int64_t own = 0, bytes = 0;
    for (int64_t chunk = 0; chunk < move->chunks; chunk++)
        own = sb_max(own, offset_in_slot(move, chunk, node->rank, node->ranks));
    struct window *self = sb_calloc(sb_error_of(node), 1,
                                    (int64_t)(sizeof *self + sizeof *self->slots * node->ranks));
    int64_t *sizes = sb_context_gather(node, &own, sizeof own);
    if (self && sizes) {
        self->slot_count = sb_min(SLOTS, move->chunks);
        for (int rank = 0; rank < node->ranks; rank++) {
            self->slots[rank] = (struct sb_range){bytes, sizes[rank]};
            bytes += self->slot_count * sizes[rank];
        }
        self->memory = sb_share_memory(
            node, bytes, (struct sb_range){self->slots[node->rank].first, self->slot_count * own});
    }
    free(sizes);
    if (self && self->memory.data)
        return self;
    free(self);
    return NULL;
}

static void close_window(struct sb_redistribution *move, void *state)
{
    sb_unshare_memory(move->context->device, ((struct window *)state)->memory);
    free(state);
}

static void locate(struct sb_redistribution *move, void *state, enum sb_end end, int64_t chunk)
{
    const struct window *self = state;
    int own = move->node.rank;
    for (int turn = 1; turn < move->node.ranks; turn++) {
        int other = (own + turn) % move->node.ranks, rank = move->neighbours[other];
        struct sb_piece piece = sb_piece_with(move, end, chunk, rank);
        if (piece.bytes == 0)
            continue;
        int owner = end == SB_CHUNKED ? own : other;
        struct sb_range slot = self->slots[owner];
        char *place = self->memory.data + slot.first + chunk % self->slot_count * slot.count +
                      offset_in_slot(move, chunk, owner, end == SB_CHUNKED ? other : own);
        sb_add_endpoint(
            move, (struct sb_endpoint){rank, piece, sb_packed_view(move, place, &piece), true});
    }
}

/* At the meeting, every rank has written this chunk and has read the one before. The slot of that
 * one is then free for the chunk after next. */
static void carry(struct sb_redistribution *move, void *state, int64_t chunk)
{
    (void)state;
    sb_device_host_wait(move->context->device, move->filled[chunk % SB_SLOTS]);
    if (chunk > 0)
        sb_device_host_wait(move->context->device, move->emptied[(chunk - 1) % SB_SLOTS]);
    sb_node_barrier(move);
}

/* No rank may begin the next run while another still reads the last chunk of this one. */
static void meet(struct sb_redistribution *move, void *state)
{
    (void)state;
    sb_node_barrier(move);
}

const struct sb_carrier sb_window_carrier = {
    .name = "staged",
    .open = open_window,
    .locate = locate,
    .carry = carry,
    .settle = meet,
    .close = close_window,
};
