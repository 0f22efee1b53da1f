/* A group of ranks and this rank's device: all that the library's code needs from its surroundings.
 *
 * Failures are recorded in the device's `error`. A rank that has failed still makes every
 * collective call, until sb_context_agree() lets all ranks leave together. Every function here is
 * collective unless it says otherwise. */
#ifndef SB_CONTEXT_H
#define SB_CONTEXT_H

#include <mpi.h>
#include <stddef.h>

#include "kernels/base/device.h"

struct sb_context {
    MPI_Comm comm; /* The context's own. MPI_COMM_NULL if the rank is alone. */
    int rank, ranks;
    const struct sb_device *device; /* Borrowed. */

    /* A context that is split off inherits these two fields. */
    struct sb_transport_cache *cache; /* Borrowed; see cache.h. */
    int original_rank; /* This rank's number in the context that sb_context_open() made. */
};

/* Duplicates `comm`, so that the library's messages never meet the caller's. */
enum sb_status sb_context_open(struct sb_context *context, MPI_Comm comm,
                               const struct sb_device *device, struct sb_transport_cache *cache);

/* Makes `part` a context of the ranks of `whole` that give the same `colour`, in their present
 * order. */
enum sb_status sb_context_split(struct sb_context *part, const struct sb_context *whole,
                                int colour);

/* Makes `node` a context of the ranks that share this rank's node. */
enum sb_status sb_context_of_node(struct sb_context *node, const struct sb_context *whole);

/* Makes `node` a context of the ranks that a transport may treat as sharing this rank's node. They
 * are fewer than the real ones if SPLITBOX_RANKS_PER_NODE is set, which lets one machine stand for
 * several. */
enum sb_status sb_context_of_neighbours(struct sb_context *node, const struct sb_context *whole);

/* Closes a context. It may have failed to open, or be all zeros. */
void sb_context_close(struct sb_context *context);

/* Returns a context of this rank alone, which need not be closed. Not collective. */
static inline struct sb_context sb_context_alone(const struct sb_device *device)
{
    return (struct sb_context){MPI_COMM_NULL, 0, 1, device};
}

/* Not collective. */
static inline struct sb_error *sb_error_of(const struct sb_context *context)
{
    return context->device->error;
}

/* Whether MPI has been started, and not yet finalised. Not collective. */
bool sb_mpi_is_running(void);

/* Returns whether `code` is MPI_SUCCESS, and records a failure if not. Not collective. */
bool sb_mpi_check(const struct sb_context *context, int code);

/* Gives every rank the failure of the lowest rank that has one, and returns its status. */
enum sb_status sb_context_agree(const struct sb_context *context);

/* Clears this rank's failure, so that something else can be tried. Not collective. */
static inline void sb_forget_failure(const struct sb_context *context)
{
    sb_error_of(context)->status = SB_OK;
    sb_error_of(context)->rank = context->original_rank;
}

/* Returns when all ranks of the context have called it. */
void sb_context_barrier(const struct sb_context *context);

/* Copies the data of rank 0 to all ranks. */
void sb_context_broadcast(const struct sb_context *context, void *data, int bytes);

/* Replaces each value by the result of `operation` over the ranks. */
void sb_context_reduce(const struct sb_context *context, int64_t *values, int count,
                       MPI_Op operation);

/* Returns whether `condition` is true on all ranks. */
bool sb_context_true_on_all(const struct sb_context *context, bool condition);

/* Gathers `bytes` bytes at `mine` from every rank into an array, to be released with free().
 * Returns NULL on all ranks if any rank has failed, now or earlier. */
void *sb_context_gather(const struct sb_context *context, const void *mine, int bytes);

#endif
