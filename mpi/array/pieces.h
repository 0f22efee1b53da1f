/* A redistribution as its carriers see it.
 *
 * A piece is what one rank's chunk of the chunked array shares with one rank's fixed region. Pieces
 * are worked out when they are needed, since a table of them would grow with ranks times chunks.
 * Nothing here is collective unless it says so. */
#ifndef SB_PIECES_H
#define SB_PIECES_H

#include "mpi/array/transport.h"

/* One rank's part in the redistribution. Every rank has this record of every rank. */
struct sb_holding {
    struct sb_region chunked, fixed;
    int64_t fixed_distance, chunk, first_chunk;
    int original_rank;
    int node; /* The lowest rank of its node, if the transport has a carrier for nodes. */
};

/* Both ends pack a piece in one order of axes, which is that of the fixed array's memory. */
struct sb_piece {
    struct sb_region region;
    int order[SB_AXES];
    int64_t bytes; /* Of the whole batch. */
};

/* An endpoint is the place where the device puts a piece that leaves this rank's array, or from
 * which it fetches a piece that enters the array. An endpoint lies in a fixed array, of this rank
 * or of a peer, or in a carrier's buffer. */
struct sb_endpoint {
    int rank; /* The rank at the other end of the piece. */
    struct sb_piece piece;
    struct sb_view view; /* Along the batch, and then along the axes of `piece.order`. */
    bool is_pinned;      /* The view is of host memory. */
};

/* A carrier and its state in one redistribution. The state is NULL if the carrier has no pieces. */
struct sb_carrier_instance {
    const struct sb_carrier *carrier;
    void *state;
};

/* The indices of `carriers`, in the order in which the two carriers take a chunk. */
enum { SB_BETWEEN_NODES, SB_WITHIN_NODE, SB_CARRIERS };

struct sb_redistribution {
    const struct sb_context *context;
    struct sb_redistribution_spec spec; /* Its transport is NULL if no data changes rank. */
    struct sb_holding *holdings;
    int64_t chunks; /* The largest number of chunks that any rank has. */
    struct sb_carrier_instance carriers[SB_CARRIERS];
    /* The ranks of this node, if the transport has a carrier within nodes. */
    struct sb_context node;
    int *neighbours; /* For each rank of `node`, its rank in `context`. */
    double seconds;

    /* The fields below are used during a run. `endpoints`, `copies` and `routes` have room for one
     * entry for each rank. */
    enum sb_move_direction direction;
    struct sb_chunk_work work;
    struct sb_mark vacated[SB_SLOTS]; /* When a place in the ring may be filled again. */
    /* When the device is done with a chunk's endpoints at the sending end, and at the receiving
     * one. */
    struct sb_mark filled[SB_SLOTS], emptied[SB_SLOTS];
    struct sb_endpoint *endpoints;
    struct sb_strided_copy *copies;
    struct sb_route *routes;
    int endpoint_count;
};

static inline enum sb_end sb_sending_end(const struct sb_redistribution *move)
{
    return move->direction == SB_TO_FIXED ? SB_CHUNKED : SB_FIXED;
}

static inline enum sb_end sb_receiving_end(const struct sb_redistribution *move)
{
    return move->direction == SB_TO_FIXED ? SB_FIXED : SB_CHUNKED;
}

/* Whether the pieces that this rank shares with `rank` are left to the carrier between nodes. */
static inline bool sb_is_remote(const struct sb_redistribution *move, int rank)
{
    int own = move->context->rank;
    return rank != own && (!move->carriers[SB_WITHIN_NODE].state ||
                           move->holdings[rank].node != move->holdings[own].node);
}

struct sb_piece sb_piece_between(const struct sb_redistribution *move, int64_t chunk,
                                 int chunked_rank, int fixed_rank);

/* Returns the piece of a chunk that this rank shares with `rank`. `end` says whether this rank has
 * the chunked or the fixed end of the piece. */
struct sb_piece sb_piece_with(const struct sb_redistribution *move, enum sb_end end, int64_t chunk,
                              int rank);

/* These describe the memory of a piece. For sb_fixed_view() the piece lies in the fixed array of
 * `rank`, which starts at `data`. For sb_packed_view() it lies at `data`, without gaps. */
struct sb_view sb_fixed_view(const struct sb_redistribution *move, int rank, char *data,
                             const struct sb_piece *piece);
struct sb_view sb_packed_view(const struct sb_redistribution *move, char *data,
                              const struct sb_piece *piece);

/* Lists in `move->endpoints` where the pieces of a chunk are to be put or fetched, whatever the
 * transport. The chunked end has an endpoint for every piece that is not empty, the rank's own
 * included. The fixed end has one only for the pieces that do not reach the fixed array by
 * themselves. */
void sb_locate_pieces(struct sb_redistribution *move, enum sb_end end, int64_t chunk);

/* Appends an endpoint to `move->endpoints`, unless its piece is empty. A carrier's `locate` calls
 * this. */
static inline void sb_add_endpoint(struct sb_redistribution *move, struct sb_endpoint endpoint)
{
    if (endpoint.piece.bytes > 0)
        move->endpoints[move->endpoint_count++] = endpoint;
}

/* Queues the copies between this end's array and a chunk's endpoints. At the chunked end it also
 * queues the work on the chunk, in the right order. The device reaches the returned mark when it
 * has finished with the endpoints. */
struct sb_mark sb_serve_chunk(struct sb_redistribution *move, enum sb_end end, int64_t chunk);

/* Collective over the node. A barrier that also orders the ranks' accesses to shared memory. */
void sb_node_barrier(struct sb_redistribution *move);

#endif
