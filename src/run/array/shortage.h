/* What a job is told when its arrays do not fit into memory. Nothing here is collective. */
#ifndef SB_SHORTAGE_H
#define SB_SHORTAGE_H

#include "src/base/error.h"
#include "src/run/resources.h"

enum { SB_MOST_RANKS = 1 << 20 };

/* The fewest ranks, above the present number and up to `most`, on which the job would fit; or 0.
 * `would_fit` is asked about rank 0, whose part is the largest. */
int sb_ranks_that_would_do(struct sb_resources resources, int64_t most,
                           bool (*would_fit)(const void *context,
                                             const struct sb_resources *resources),
                           const void *context);

/* Refuses a job that needs `bytes` of host memory on a rank. `ranks` is the result of
 * sb_ranks_that_would_do(). With `is_least`, the job may need more than `bytes`. */
SB_NORETURN void sb_refuse_host_memory(const struct sb_resources *resources, int64_t bytes,
                                       bool is_least, int ranks);

/* Refuses a job whose part on a rank exceeds a limit other than memory. `limit` names it in
 * words. */
SB_NORETURN void sb_refuse_large_part(const char *limit, int ranks);

#endif
