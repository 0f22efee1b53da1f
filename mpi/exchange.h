/* The transpose between ranks.
 *
 * An array is [planes][rows] lines. A rank holds either its share of the planes, the slab
 * [own planes][rows], or its share of the rows, the transposed slab [planes][own rows]. The slab
 * travels in chunks of planes, so that one chunk is under way while the next is worked on. */
#ifndef SB_EXCHANGE_H
#define SB_EXCHANGE_H

#include "mpi/transport.h"

struct sb_exchange_layout {
    enum sb_transport transport;
    int64_t planes, rows;
    int64_t line_bytes; /* A multiple of 8. */
    int64_t chunk;      /* Planes. The same on all ranks. */
};

/* Memory that an exchange takes besides the two slabs. */
struct sb_exchange_needs {
    int64_t device_bytes, pinned_bytes;
};

/* Sets `chunk` to suit the transport, with buffers of `buffer_bytes` at most if a plane allows. */
void sb_exchange_choose_chunk(struct sb_exchange_layout *layout, bool on_host, int ranks,
                              int64_t buffer_bytes);

struct sb_exchange_needs sb_exchange_needs(const struct sb_exchange_layout *layout, int rank,
                                           int ranks);

/* What is done to each chunk of the slab before it leaves, or after it has arrived. It goes to
 * SB_COMPUTE. `run` may be NULL. */
struct sb_chunk_work {
    void (*run)(void *context, char *chunk, int64_t planes);
    void *context;
};

struct sb_exchange;

/* All of these are collective. The slabs are whole allocations of `device`. A transpose starts
 * after the work in the device's queues, and has finished when it returns. */
struct sb_exchange *sb_exchange_create(const struct sb_device *device,
                                       const struct sb_exchange_layout *layout, char *slab,
                                       char *transposed);
void sb_exchange_to_transposed(struct sb_exchange *exchange, struct sb_chunk_work before);
void sb_exchange_to_slab(struct sb_exchange *exchange, struct sb_chunk_work after);
void sb_exchange_destroy(struct sb_exchange *exchange);

/* Seconds so far in MPI, and in transposes that had no work to hide behind. Not collective. */
double sb_exchange_seconds(const struct sb_exchange *exchange);

#endif
