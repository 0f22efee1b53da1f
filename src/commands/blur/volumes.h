/* Runs `blur` or `deblur` on volumes, as --dims 3 asks. */
#ifndef SB_COMMANDS_BLUR_VOLUMES_H
#define SB_COMMANDS_BLUR_VOLUMES_H

#include "src/methods/stacks/stack.h"
#include "src/run/job.h"

/* Collective. Plans, computes and writes the whole step for a stack of volumes. The result goes to
 * the dataset named `dataset`. */
void sb_run_volume_blur(struct sb_job *job, const struct sb_stack *stack, const char *dataset);

#endif
