/* A step that goes on from where an earlier run has stopped. Every function is collective unless it
 * says otherwise. */
#ifndef SB_RESUME_H
#define SB_RESUME_H

#include "src/run/job.h"

/* Whether --resume passes over the step, because its output is there. Refuses an output that was
 * made in another way, unless it may be overwritten. */
bool sb_is_finished(const struct sb_step *step, struct sb_fingerprint fingerprint);

/* Claims the step's output. With --resume it takes up the progress that an earlier run has saved,
 * and refuses that of other work unless it may be overwritten. What it does not take up, it clears
 * away. */
void sb_claim_output(struct sb_job *job, int64_t bytes);

/* In its place, for a dry run: refuses as it would, and changes no file. */
bool sb_would_resume(struct sb_job *job);

/* Names memory of rank 0 that holds what the step's streams have found, beside their lanes and
 * tables. It is saved with the progress, and is now set to what an earlier run has saved, if any.
 */
void sb_keep_memo(struct sb_job *job, void *memo, int64_t bytes);

/* For a step that does all its work again, and not as a stream. Not collective. */
void sb_pass_over_progress(struct sb_job *job);

/* Writes as sb_write_elements() does, and has the next save keep a checksum of the elements. Those
 * that are saved already stay as they are, since a block that is done again on another device may
 * differ in its last bits. Not collective. */
void sb_write_resumably(struct sb_job *job, int dataset, struct sb_range elements,
                        const void *data);

/* Before the first entry in the checkpoint: notes the output's structure, if that has not been
 * done. The datasets that streams write must exist by then. */
void sb_fix_structure(struct sb_job *job);

/* Makes what has been entered in the checkpoint outlast a kill. */
void sb_save_progress(struct sb_job *job);

/* Creates the file of --progress-mark. Not collective. */
void sb_mark_progress(const struct sb_job *job);

#endif
