/* The shifts that undo what dic has measured. */
#ifndef SB_DRIFT_H
#define SB_DRIFT_H

#include "src/methods/stacks/stack.h"

/* Collective. dx and dy of each frame, in memory that the job owns. A frame that dic has flagged
 * gets those of the last good one before it, or of the first good one, and a warning. */
const double *sb_read_drift(struct sb_job *job, const char *location, const struct sb_stack *stack);

#endif
