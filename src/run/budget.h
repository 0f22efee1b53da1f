/* A rank's budget of host memory, which is kept in its struct sb_resources. */
#ifndef SB_RUN_BUDGET_H
#define SB_RUN_BUDGET_H

#include "src/run/array/layout.h"

/* Collective. Counts memory that the step will hold for `what`, or refuses if a rank has too
 * little. */
void sb_claim_host_memory(struct sb_resources *resources, int64_t bytes, const char *what);

#endif
