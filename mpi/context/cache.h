/* A cache of what the transports keep from one plan to the next, for as long as a context lives. */
#ifndef SB_TRANSPORT_CACHE_H
#define SB_TRANSPORT_CACHE_H

#include "kernels/base/nccl.h"
#include "mpi/context/context.h"

/* It starts as zeros. A context shares it with the parts that are split off. */
struct sb_transport_cache {
    struct sb_cached_buffer *buffers;
    /* One communicator of the whole context, or NULL. NCCL is slow to make one. */
    struct sb_nccl *nccl;
    const struct sb_nccl_ops *nccl_ops;
};

/* These take and hand back device memory that may be passed to MPI. UCX never drops its mappings of
 * other ranks' memory. Freeing such memory would therefore not release it, and its addresses could
 * not be mapped again. So a buffer that is handed back is kept for later plans. On the CPU the
 * memory is simply allocated and released. Neither function is collective. */
void *sb_take_cached_buffer(const struct sb_context *context, int64_t bytes);
void sb_return_cached_buffer(const struct sb_context *context, void *memory);

/* Moves the buffers that no plan has taken to another context on the same GPU. Not collective. */
void sb_move_cached_buffers(const struct sb_context *to, const struct sb_context *from);

/* Collective. Releases everything, once all plans are gone. */
void sb_release_cache(struct sb_transport_cache *cache);

#endif
