/* Saves checkpoints of a step, from which a later run can go on. Every function is collective
 * unless it says otherwise. */
#ifndef SB_RUN_CHECKPOINTER_H
#define SB_RUN_CHECKPOINTER_H

#include "src/io/output.h"
#include "src/run/checkpoint.h"

struct sb_growing_table;

struct sb_checkpointer {
    struct sb_checkpoint checkpoint;
    void *saved_state; /* See sb_register_saved_state(). */
    int64_t saved_state_bytes;
    struct sb_growing_table *tables; /* The list of the step's growing tables, newest first. */
    double next_save;                /* No checkpoint is due before this time. */
    const char *mark;                /* The path of --progress-mark, or NULL. */
};

/* Registers the saved state: memory on rank 0 that holds what the step's streams have found, apart
 * from their operands and tables. Every checkpoint has a copy of it. If an earlier run has saved a
 * copy, this call restores it into `saved_state`. */
void sb_register_saved_state(struct sb_checkpointer *checkpointer, void *saved_state,
                             int64_t bytes);

/* Drops the saved progress, for a step that does all its work again and not as a stream. Not
 * collective. */
void sb_drop_progress(struct sb_checkpointer *checkpointer);

/* Commits what has been entered in the checkpoint, so that it survives a kill. */
void sb_save_progress(struct sb_checkpointer *checkpointer, struct sb_output *output);

/* Creates the file `mark`. Not collective. */
void sb_mark_progress(const struct sb_checkpointer *checkpointer);

#endif
