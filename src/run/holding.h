/* Shares a rank's memory between the running step and the temporary outputs. A step is planned as
 * if nothing were held, so it works as it would with files. The held data get what it leaves. Every
 * function is collective. */
#ifndef SB_RUN_HOLDING_H
#define SB_RUN_HOLDING_H

#include "src/run/job.h"

/* What the job leaves of the GPU's memory and of the host's, once it is planned. */
struct sb_tier_bytes sb_spare_room(const struct sb_job *job);

/* Moves earlier temporary outputs out of the job's way if need be, and chooses where the job's own
 * temporary output is kept. */
void sb_arrange_holding(struct sb_job *job, const struct sb_dataset *datasets, int count);

/* Returns the most memory that any rank takes for a temporary output. For a placeholder, it returns
 * what the real output would take. */
struct sb_tier_bytes sb_room_taken(const struct sb_held *held);

/* Says in the report where the job's temporary output waits. */
void sb_describe_holding(struct sb_job *job);

#endif
