/* What a job tells the user, on standard output. */
#ifndef SB_REPORT_H
#define SB_REPORT_H

#include "src/run/job.h"

/* Adds a line to the job's list of inputs or of outputs. */
void sb_list_array(struct sb_text *list, const char *name, const struct sb_shape *shape,
                   const char *type);

/* For rank 0 alone. */
void sb_print_dry_run(const struct sb_job *job);

/* Collective. Each time is that of the slowest rank. */
void sb_print_summary(const struct sb_job *job);

/* "gpu (NVIDIA H100), 4 ranks, transport peer" */
struct sb_text sb_machine_text(const struct sb_job *job);

#endif
