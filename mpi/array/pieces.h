/* A redistribution as its transport sees it, and what a transport must provide.
 *
 * A piece is what one rank's chunk of the near array shares with one rank's far region. Pieces are
 * worked out when they are needed, since a table of them would grow with ranks times chunks.
 * Nothing here is collective unless it says so. */
#ifndef SB_PIECES_H
#define SB_PIECES_H

#include "mpi/array/redistribution.h"

/* What all ranks know of each. */
struct sb_holding {
    struct sb_region near, far;
    int64_t far_distance, chunk, first_chunk;
};

struct sb_redistribution {
    const struct sb_context *context;
    struct sb_redistribution_spec spec; /* Its transport is NULL if no data changes rank. */
    struct sb_holding *holdings;
    int64_t chunks; /* The most that any rank has. */
    void *state;    /* The transport's own. */
    double seconds;

    /* During a run. */
    enum sb_heading heading;
    struct sb_chunk_work work;
    struct sb_mark vacated[SB_SLOTS]; /* When a place in the ring may be filled again. */
    struct sb_strided_copy *copies;   /* Not yet queued; there is room for one for each rank. */
    int copy_count;
};

/* Memory that a transport takes for one chunk. */
struct sb_buffer_bytes {
    int64_t device, pinned;
};

/* A way for pieces to travel. The functions that take a context or a redistribution are collective.
 */
struct sb_transport {
    const char *name;
    int64_t chunk_bytes; /* What suits it best on a GPU. */
    bool maps_far;       /* It needs `far_is_shareable`. */

    /* Why it cannot work among these ranks, or NULL. */
    const char *(*obstacle)(const struct sb_context *context);
    /* For a chunk with so many bytes on each side, whose far pieces may each be contiguous. */
    struct sb_buffer_bytes (*buffer_bytes)(int64_t near, int64_t far, bool far_is_contiguous);

    /* A failure is recorded, and `close` is called whether or not `open` has failed. */
    void (*open)(struct sb_redistribution *move);
    /* Starts with the device idle, and leaves it idle. */
    void (*run)(struct sb_redistribution *move);
    void (*close)(struct sb_redistribution *move);
};

/* Both ends pack a piece in one order of axes, which is that of the far array's memory. */
struct sb_piece {
    struct sb_region region;
    int order[SB_AXES];
    int64_t bytes; /* Of the whole batch. */
};

struct sb_piece sb_piece_between(const struct sb_redistribution *move, int64_t chunk, int near_rank,
                                 int far_rank);

/* Where a piece lies: in this rank's near array, in the far array of `rank`, which starts at
 * `data`, or packed at `data`. */
struct sb_view sb_near_view(const struct sb_redistribution *move, int64_t chunk,
                            const struct sb_piece *piece);
struct sb_view sb_far_view(const struct sb_redistribution *move, int rank, char *data,
                           const struct sb_piece *piece);
struct sb_view sb_packed_view(const struct sb_redistribution *move, char *data,
                              const struct sb_piece *piece);

/* The copy of a piece between two places on its way, in the direction of the present run. */
struct sb_strided_copy sb_piece_copy(const struct sb_redistribution *move,
                                     const struct sb_piece *piece, struct sb_view nearer,
                                     struct sb_view farther);

/* Collects copies, so that one kernel can make them all. */
void sb_add_copy(struct sb_redistribution *move, struct sb_strided_copy copy);
void sb_queue_copies(struct sb_redistribution *move, enum sb_queue queue);

/* Adds the copy between the near array and the far array of `rank`, which starts at `data`. */
void sb_add_direct_copy(struct sb_redistribution *move, int64_t chunk, int rank, char *data);

/* Does the work on a chunk of the near array, and has `copy` queue the copies out of it or into it,
 * in the right order. The mark is reached when those copies are done. */
struct sb_mark sb_serve_chunk(struct sb_redistribution *move, int64_t chunk,
                              void (*copy)(struct sb_redistribution *move, int64_t chunk,
                                           enum sb_queue queue));

#endif
