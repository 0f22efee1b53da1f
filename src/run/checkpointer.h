/* Saves checkpoints of a step, from which a later run can go on. Every function is collective
 * unless it says otherwise. */
#ifndef SB_RUN_CHECKPOINTER_H
#define SB_RUN_CHECKPOINTER_H

#include "src/io/output.h"
#include "src/run/checkpoint.h"

struct sb_spool;

struct sb_checkpointer {
    struct sb_checkpoint checkpoint;
    void *memo; /* See sb_keep_memo(). */
    int64_t memo_bytes;
    struct sb_spool *spools; /* This is the last that was opened. */
    double next_save;        /* No checkpoint is due before this time. */
    const char *mark;        /* The file that shows that there was progress, or NULL. */
};

/* Names memory of rank 0 that holds what the step's streams have found, beside their lanes and
 * tables. It is saved with the progress, and is now set to what an earlier run has saved, if any.
 */
void sb_keep_memo(struct sb_checkpointer *checkpointer, void *memo, int64_t bytes);

/* Drops the saved progress, for a step that does all its work again and not as a stream. Not
 * collective. */
void sb_pass_over_progress(struct sb_checkpointer *checkpointer);

/* Makes what has been entered in the checkpoint outlast a kill. */
void sb_save_progress(struct sb_checkpointer *checkpointer, struct sb_output *output);

/* Creates the file `mark`. Not collective. */
void sb_mark_progress(const struct sb_checkpointer *checkpointer);

#endif
