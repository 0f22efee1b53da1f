/* What a transport must provide. mpi/transport/ has the transports themselves.
 *
 * A transport is a pair of carriers. One takes the pieces that stay within a node, and the other
 * takes the rest. A carrier says where the device is to put and fetch its pieces, and brings them
 * from the one place to the other. The functions that take a redistribution are collective, but for
 * `locate`. */
#ifndef SB_ARRAY_TRANSPORT_H
#define SB_ARRAY_TRANSPORT_H

#include "mpi/array/redistribution.h"

/* The two arrays of a redistribution. */
enum sb_end { SB_CHUNKED, SB_FIXED, SB_ENDS };

struct sb_carrier {
    const char *name;

    /* Returns the carrier's state. A failure is recorded, and `close` is still called unless the
     * state is NULL. A carrier within a node may also decline its pieces, by returning NULL without
     * a failure on all of the node's ranks. */
    void *(*open)(struct sb_redistribution *move);
    /* Calls sb_add_endpoint() for each of its pieces that the device has to copy at this end. */
    void (*locate)(struct sb_redistribution *move, void *state, enum sb_end end, int64_t chunk);
    /* Takes a chunk's pieces across. It is called once the sending copies of this chunk and of the
     * next have been queued. Work that is queued after the call must find this chunk's pieces at
     * the receiving end, and must be free to send the chunk after next. May be NULL. */
    void (*carry)(struct sb_redistribution *move, void *state, int64_t chunk);
    /* Called before a run and after it, with the device idle. May be NULL. */
    void (*settle)(struct sb_redistribution *move, void *state);
    void (*close)(struct sb_redistribution *move, void *state);
};

/* Memory that a transport takes for one chunk. */
struct sb_buffer_bytes {
    int64_t device, pinned;
};

struct sb_transport {
    /* Either may be NULL. Without `within_node`, the other takes all pieces. Without
     * `between_nodes`, all ranks must be on one node. */
    const struct sb_carrier *within_node, *between_nodes;
    int64_t chunk_bytes; /* The size of chunk with which the transport is fastest on a GPU. */
    /* The transport maps the fixed array into other ranks, so it needs `fixed_is_shareable`. */
    bool maps_fixed;
    /* The transport saves a copy if the redistribution has `fixed_is_cached`. */
    bool gives_mpi_fixed;

    /* Returns the buffers for a chunk that has `chunked` bytes at the chunked end and `fixed` bytes
     * at the fixed end. `fixed_is_contiguous` says whether each piece is contiguous in the fixed
     * array. */
    struct sb_buffer_bytes (*buffer_bytes)(int64_t chunked, int64_t fixed,
                                           bool fixed_is_contiguous);
};

#endif
