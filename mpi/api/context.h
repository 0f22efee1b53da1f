/* The caller's context, as the files of the public interface share it. */
#ifndef SB_API_CONTEXT_H
#define SB_API_CONTEXT_H

#include "mpi/context/cache.h"
#include "mpi/include/splitbox.h"

struct splitbox_context {
    struct sb_context all, node;
    struct sb_transport_cache cache;
    struct sb_device cpu;
    char gpu_uuid[16]; /* Zeros on the CPU. */
    struct sb_error error;
    struct sb_text last_error;
    struct sb_text refusal; /* Why the next call must fail, or empty. */
    int threads;
    bool has_stream;
    void *stream;
    int users;     /* A reference count: one for the caller, and one for each plan. */
    int64_t plans; /* The number of plans made so far. It gives each plan its number. */
};

/* A public call in progress. `threads` and `gpu` are the calling thread's own settings, which are
 * restored when the call ends. */
struct sb_call {
    splitbox_context *context;
    int threads, gpu;
};

struct sb_call sb_begin_call(splitbox_context *context);

/* Ends a call that is not collective. Returns this rank's status, and keeps the message of a
 * failure as the context's last error. */
splitbox_status sb_end_call(struct sb_call call);

/* Ends a call as sb_end_call() does, after the ranks have shared their statuses. It is collective
 * unless MPI has been finalised. */
splitbox_status sb_end_collective_call(struct sb_call call);

/* Records the failure that splitbox_context_refuse_next() has asked for, if any. */
void sb_take_refusal(splitbox_context *context);

/* Returns whether MPI can still be used, and records a failure if it cannot. */
bool sb_require_mpi(splitbox_context *context);

/* Collective. Lowers the reference count `users`, and frees the context when none is left. */
void sb_release_context(splitbox_context *context);

#endif
