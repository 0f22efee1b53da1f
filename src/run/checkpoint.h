/* What an unfinished stream has done, in two files beside its partial output.
 *
 * OUT.kept only grows. It has the partial file's own structure, and the rows of tables.
 * OUT.progress says what is done and how much of OUT.kept counts; it is replaced in one step, once
 * all that it speaks of is on the disk. So a kill at any moment leaves a state to go on from. Only
 * the build that wrote them reads them.
 *
 * OUT.progress has a checksum of itself, of all that counts in OUT.kept, and of the saved data in
 * the partial output. Only the output's format knows what those are: see src/io/base/saver.h. */
#ifndef SB_CHECKPOINT_H
#define SB_CHECKPOINT_H

#include "src/io/output.h"

/* Consecutive rows of a table. */
struct sb_table_rows {
    int64_t table, place;
    int64_t rows, sum; /* `sum` is the total of a column that accumulates. */
    /* Where the rows lie in their file. The CRC is set only in OUT.kept. */
    struct sb_checksum stored;
};

struct sb_checkpoint_head {
    char version[32], fingerprint[32];
    struct sb_range part; /* Which of the step's streams this is; see struct sb_stream. */
    int64_t ranges, batches, record_bytes, saved_state_bytes;
    struct sb_checksum structure; /* The start of OUT.kept. */
    int64_t kept_bytes;
};

/* An empty checkpoint is all zeros but for its destination, which holds the record that the
 * output's format keeps. All ranks have the same checkpoint, except for the saved state. */
struct sb_checkpoint {
    struct sb_destination *destination;
    struct sb_checkpoint_head head;
    struct sb_range *done; /* Rows of the stream, counted through its frames, in order. */
    struct sb_table_rows *batches;
    void *saved_state; /* On rank 0. */
    int kept;          /* The descriptor of OUT.kept, or 0. */
};

/* A foreign checkpoint was written by another version of splitbox. */
enum sb_checkpoint_state {
    SB_NO_CHECKPOINT,
    SB_SOUND_CHECKPOINT,
    SB_DAMAGED_CHECKPOINT,
    SB_FOREIGN_CHECKPOINT
};

/* Collective. Reads OUT.progress. A checkpoint that is not sound must be closed before any use. */
enum sb_checkpoint_state sb_read_checkpoint(struct sb_checkpoint *checkpoint);

/* Collective. Reads all that a sound checkpoint relies on in other files, and returns the
 * path of one that has changed, to be freed; or NULL. */
char *sb_find_damage(const struct sb_checkpoint *checkpoint);

/* Collective. sb_keep_structure() copies the output's structure to OUT.kept, unless that has been
 * done. Call it before the first entry in the checkpoint, once the datasets that streams write
 * exist. sb_restore_structure() puts the structure back, which undoes whatever a later kill has
 * left half written. */
void sb_keep_structure(struct sb_checkpoint *checkpoint, struct sb_output *output);
void sb_restore_structure(struct sb_checkpoint *checkpoint);

/* Collective. Adds every rank's ranges of `rows` to those that are done. */
void sb_enter_rows(struct sb_checkpoint *checkpoint, const struct sb_range *rows, int64_t count);

/* Collective. Copies each rank's batches, which lie one after the other in `file`, to OUT.kept. */
void sb_enter_batches(struct sb_checkpoint *checkpoint, const struct sb_table_rows *batches,
                      int64_t count, FILE *file);

/* Not collective. Reads a range of `bytes` of a saved batch, counted from the batch's start. Read
 * the ranges in order, starting with `*crc` at 0. The last read checks the CRC. */
void sb_read_batch(struct sb_checkpoint *checkpoint, const struct sb_table_rows *batch,
                   struct sb_range bytes, void *to, uint32_t *crc);

/* Collective. Has the output saved on all ranks, and then replaces OUT.progress. */
void sb_commit_checkpoint(struct sb_checkpoint *checkpoint, struct sb_output *output,
                          const void *saved_state, int64_t saved_state_bytes);

/* Releases what the checkpoint holds, and leaves it empty. */
void sb_close_checkpoint(struct sb_checkpoint *checkpoint);

#endif
