/* What a job is told when its arrays do not fit into memory. Nothing here is collective. */
#ifndef SB_SHORTAGE_H
#define SB_SHORTAGE_H

#include "src/base/error.h"
#include "src/run/budget.h"

enum { SB_MOST_RANKS = 1 << 20 };

/* The fewest ranks, above the present number and up to `most`, on which the job would fit; or 0.
 * `would_fit` is asked about rank 0, whose part is the largest. */
int sb_ranks_that_would_do(struct sb_resources resources, int64_t most,
                           bool (*would_fit)(const void *context,
                                             const struct sb_resources *resources),
                           const void *context);

/* `ranks` is what that search has found. With `is_least`, the job may need more than `bytes`. */
SB_NORETURN void sb_refuse_host_memory(const struct sb_resources *resources, int64_t bytes,
                                       bool is_least, int ranks);

/* For a limit on a rank's part other than memory. `limit` says in words what it is. */
SB_NORETURN void sb_refuse_large_part(const char *limit, int ranks);

#endif
