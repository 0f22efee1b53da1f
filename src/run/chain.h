/* Runs the steps of a command line or a parameter file, and passes outputs from step to step.
 *
 * Steps that depend on each other first go through a sizing pass. It plans each step as a dry run
 * would, but prints nothing, and uses placeholders for the earlier outputs. The pass refuses a
 * chain that must fail before any work is done. It also shows how much memory each step leaves for
 * temporary outputs, and which of their datasets are read. */
#ifndef SB_RUN_CHAIN_H
#define SB_RUN_CHAIN_H

#include "src/base/error.h"
#include "src/cli/step.h"

/* Collective. */
void sb_run_steps(struct sb_step *first);

/* Collective. Closes the running job, as sb_job_abandon() does, and drops all temporary outputs. */
void sb_abandon_steps(enum sb_exit_status status);

#endif
