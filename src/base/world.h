/* The ranks of the job, how they agree to stop, and the program's collective calls. A failed MPI
 * call aborts the job.
 *
 * The library has collectives of its own, sb_context_true_on_all() and the others of
 * mpi/context/context.h, because it works on any communicator and returns its failures, whereas
 * these work on all ranks, and some of them serve other ranks while they wait. */
#ifndef SB_WORLD_H
#define SB_WORLD_H

#include "mpi/context/context.h"
#include "src/base/failure.h"

struct sb_world {
    MPI_Comm all, node;
    MPI_Comm control; /* All ranks again, for sb_agree() and for the messages of a service. */
    int rank, ranks;
    int node_rank, node_ranks, nodes;
};

/* Valid between sb_world_start() and sb_world_stop(). Commands and methods do not call this, but
 * get their rank from the job or from their arguments. */
const struct sb_world *sb_world(void);

/* All the ranks as a context, for a call into the library. There is nothing to close. */
struct sb_context sb_world_context(const struct sb_device *device);

/* Collective. Starts MPI and takes over sb_refuse() and sb_fault(). After a refusal every rank
 * calls `clean_up`, which may therefore be collective. Refuses a launch of several processes that
 * MPI has not joined into one job. */
void sb_world_start(void (*clean_up)(enum sb_exit_status status));

/* Collective. */
void sb_world_stop(void);

/* Collective. Returns only if no rank has refused; otherwise the lowest such rank's message is
 * printed and all exit. */
void sb_agree(void);

/* Collective. Calls `work`, and returns false on all ranks if any rank has refused or given up in
 * it. In that case it calls `clean_up` and describes the failure in `failure` on all ranks, and the
 * run goes on. Calls cannot be nested. */
bool sb_try_together(void (*work)(void *context), void *context,
                     void (*clean_up)(enum sb_exit_status status), struct sb_failure *failure);

/* Collective. Sets the service, a function that answers other ranks' requests. A rank calls it
 * while waiting in sb_agree(), sb_true_on_all(), sb_least_of_all() or sb_most_of_all(). Passing
 * NULL ends the service, and so does a refusal. */
void sb_set_service(void (*serve)(void));

/* Only for the main thread. sb_serve() calls the service once, if one is set. */
bool sb_has_service(void);
void sb_serve(void);

/* Only for the main thread. Calls the service until MPI_Wait() on `request` would return at
 * once. */
void sb_serve_until(MPI_Request request);

/* Collective. These return the logical and, the minimum and the maximum over all ranks. */
bool sb_true_on_all(bool value);
int64_t sb_least_of_all(int64_t value);
double sb_most_of_all(double value);

/* Collective. These replace each value by its sum over the ranks. */
void sb_sum_over_all(int64_t *values, int64_t count);
void sb_sum_reals_over_all(double *values, int64_t count);

/* Collective. Returns the sum of the values of the lower ranks. */
int64_t sb_sum_over_lower(int64_t value);

/* Collective. Combines the items of all ranks, place by place, into those of rank 0. `combine`
 * merges `count` items at `from` into those at `into`, and the order must not matter to it. */
void sb_combine_on_first(void *items, int count, int bytes_each,
                         void (*combine)(const void *from, void *into, int64_t count));

/* Returns when all ranks have called it. */
void sb_barrier(void);

/* Collective. Copies the data of rank 0 to all ranks. */
void sb_broadcast(void *data, int64_t bytes);

/* Collective. Appends every rank's items, in the order of the ranks, to a list on the heap that has
 * `*total` of them. Returns the list. */
void *sb_append_all(void *list, int64_t *total, const void *items, int64_t count, int bytes_each);

/* The result of sb_all_to_all(), which sb_free_all_to_all() releases. */
struct sb_all_to_all {
    void *received; /* The items, ordered by sending rank and then as each sender listed them. */
    int64_t count;

    /* sb_reply_to_all() needs these. */
    int64_t *send_starts, *receive_starts;
    int64_t *places; /* The position of each of this rank's items in its send buffer. */
};

/* Collective. Sends item i to rank `ranks[i]`. The lists are in host memory, arrive whole, and may
 * have any length. Records on a device go by mpi/transport/migration.h instead. */
struct sb_all_to_all sb_all_to_all(const void *items, const int *ranks, int64_t count,
                                   int bytes_each);

/* Collective. Sends `answers`, one number for each received item, back to the items' senders.
 * `replies` gets one number for each item that this rank sent, in the items' original order. */
void sb_reply_to_all(const struct sb_all_to_all *lists, const int64_t *answers, int64_t *replies);

void sb_free_all_to_all(struct sb_all_to_all *lists);

/* Seconds on a steady clock. */
static inline double sb_now(void)
{
    return MPI_Wtime();
}

#endif
