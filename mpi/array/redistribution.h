/* Moves a distributed array from one set of regions to another. A transpose, a change from the
 * caller's bricks to pencils and a halo exchange are all this one operation.
 *
 * The data lies in a chunked array at one end, and in a fixed array at the other, and can move
 * either way. The chunked array is sent or received a chunk at a time, so that one chunk is under
 * way while the next is worked on. The fixed array stays whole at one address, where other ranks
 * may reach it.
 *
 * The chunked regions tile the array. The fixed regions tile it too, or they overlap, and then the
 * data can only move to them. */
#ifndef SB_REDISTRIBUTION_H
#define SB_REDISTRIBUTION_H

#include "mpi/array/array.h"
#include "mpi/context/context.h"

enum sb_move_direction { SB_TO_FIXED, SB_TO_CHUNKED };

/* How many chunks are in flight at most. */
enum { SB_SLOTS = 2 };

struct sb_transport;

struct sb_redistribution_spec {
    struct sb_array chunked; /* Its `data` is given with each run. */
    struct sb_array fixed;
    int axis;      /* The axis along which the chunked array is cut, the same on all ranks. */
    int64_t chunk; /* How many indices of that axis one of this rank's chunks has. */
    /* The rank starts with this chunk, and wraps round to chunk 0 after the last. Ranks whose
     * chunks go to the same fixed regions should start at different chunks, or they would all wait
     * for the same few receivers. */
    int64_t first_chunk;
    /* The chunked memory holds only SB_SLOTS chunks, which take turns in it. `chunked.distance` is
     * then the distance between the arrays of the batch within one chunk. */
    bool chunked_is_ring;
    /* The fixed memory is a whole allocation that outlives the redistribution, so peers may map
     * it. */
    bool fixed_is_shareable;
    /* The fixed memory comes from sb_take_cached_buffer(), so it may be passed to MPI. */
    bool fixed_is_cached;
    const struct sb_transport *transport;
};

/* The work that is done on each chunk of the chunked array before it leaves, or after it has
 * arrived. `run` queues that work in SB_COMPUTE. `part` is the chunk's range of indices, counted
 * from the region's first index. All functions may be NULL.
 *
 * If the pieces differ only in their range of axis 1, the work can make their copies unnecessary.
 * `run` is then called with `is_routed`, and leaves out its pass along that axis. `route` does that
 * pass for one array of the batch, and stores straight to the pieces' endpoints or loads from them.
 */
struct sb_chunk_work {
    void (*run)(void *context, char *chunk, struct sb_range part, bool is_routed);
    bool (*can_route)(void *context, struct sb_range part);
    void (*route)(void *context, enum sb_queue queue, char *chunk, struct sb_range part,
                  const struct sb_route *routes, int count);
    void *context;
};

struct sb_redistribution;

/* Collective. Plans a redistribution, or returns NULL on all ranks after a failure. The context
 * must outlive the result. */
struct sb_redistribution *sb_redistribution_create(const struct sb_context *context,
                                                   const struct sb_redistribution_spec *spec);

/* Collective. Moves the data to the fixed array or to the `chunked` memory, and allocates nothing.
 * The move starts after the work already queued in SB_COMPUTE, and later work there waits for it.
 */
void sb_redistribute(struct sb_redistribution *move, enum sb_move_direction direction,
                     char *chunked, struct sb_chunk_work work);

/* Collective. `move` may be NULL. */
void sb_redistribution_destroy(struct sb_redistribution *move);

/* The seconds spent so far in MPI, and in runs that had no chunk work to overlap with. Not
 * collective. */
double sb_redistribution_seconds(const struct sb_redistribution *move);

#endif
