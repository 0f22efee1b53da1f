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

/* Writes as sb_output_write() does, and has the next save keep a checksum of the elements. Those
 * that are saved already stay as they are, since a block that is done again on another device may
 * differ in its last bits. Not collective. */
void sb_write_resumably(struct sb_output *output, struct sb_checkpointer *checkpointer, int dataset,
                        struct sb_range elements, const void *data);

/* Notes the output's structure, if that has not been done. It comes before the first entry in the
 * checkpoint. The datasets that streams write must exist by then. */
void sb_fix_structure(struct sb_output *output, struct sb_checkpointer *checkpointer);

/* Makes what has been entered in the checkpoint outlast a kill. */
void sb_save_progress(struct sb_checkpointer *checkpointer);

/* Creates the file `mark`. Not collective. */
void sb_mark_progress(const struct sb_checkpointer *checkpointer);

#endif
