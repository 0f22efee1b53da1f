/* Begins the output of a job, and other files that it writes. Every function is collective unless
 * it says otherwise. */
#ifndef SB_RUN_OUTPUTS_H
#define SB_RUN_OUTPUTS_H

#include "src/run/job.h"

/* Creates the output with these datasets, of which the first is the main one, and records the
 * settings as they are now. A dry run gets a placeholder, an output without data from which later
 * steps are sized. So after this call a command first sets the attributes that it knows, and only
 * then returns if sb_is_dry_run(). */
void sb_begin_output(struct sb_job *job, const struct sb_dataset *datasets, int count);

/* Creates a further file of a set, as sb_step_file() counts them. The job's output is the first
 * file, and is begun after the others. Not for a dry run. */
struct sb_output *sb_begin_further_file(struct sb_job *job, int index,
                                        const struct sb_dataset *datasets, int count);

/* Gives the further files their final names. An old first file is removed beforehand, so that a
 * kill never leaves it beside new further files. */
void sb_commit_further_files(struct sb_job *job, struct sb_output *const *files, int count);

/* Prints the report of a dry run, or refuses as the real one would on creating its output. */
void sb_report_dry_run(struct sb_job *job);

/* Adds a dataset whose size was not known at the beginning, and returns its index. */
int sb_add_dataset(struct sb_job *job, const struct sb_dataset *dataset);

/* Makes a zeroed destination, which the job owns. Not collective. */
struct sb_destination *sb_new_destination(struct sb_job *job);

/* Claims `path` for an output, and returns a destination that the job owns. The caller must still
 * clear or adopt whatever an earlier run has left there. */
struct sb_destination *sb_claim(struct sb_job *job, const char *path, bool overwrite);

/* Creates an output at a claimed place. The job owns the output. */
struct sb_output *sb_new_output(struct sb_job *job, struct sb_destination *destination,
                                const struct sb_dataset *datasets, int count);

#endif
