/* What an unfinished stream has done, in two files beside its partial output.
 *
 * OUT.kept only grows. It has the partial file's own structure, and the rows of tables.
 * OUT.progress says what is done and how much of OUT.kept counts; it is replaced in one step, once
 * all that it speaks of is on the disk. So a kill at any moment leaves a state to go on from. Only
 * the build that wrote them reads them.
 *
 * OUT.progress has a checksum of itself, of all that counts in OUT.kept, and of the saved data in
 * the partial file. */
#ifndef SB_CHECKPOINT_H
#define SB_CHECKPOINT_H

#include "src/io/base/destination.h"
#include "src/run/checksums.h"

/* Consecutive rows of a table. */
struct sb_rows {
    int64_t table, place;
    int64_t rows, sum;         /* Of a column that accumulates. */
    struct sb_checksum stored; /* In the file that has them. Only OUT.kept has the CRC. */
};

struct sb_checkpoint_head {
    char version[32], fingerprint[32];
    struct sb_range part; /* Of the step: see struct sb_stream. */
    int64_t ranges, batches, written, memo_bytes;
    struct sb_checksum structure; /* The start of OUT.kept. */
    int64_t kept_bytes;
    int64_t data_end, file_bytes; /* Of the partial file. */
};

/* Zeroed but for its destination, it has nothing. All ranks hold the same, except for the memo
 * and what is unsaved. */
struct sb_checkpoint {
    struct sb_destination *destination;
    struct sb_checkpoint_head head;
    struct sb_range *done; /* Rows of the stream, counted through its frames, in order. */
    struct sb_rows *batches;
    struct sb_checksum *written; /* The saved data in the partial file, in order. */
    struct sb_checksum *unsaved; /* What this rank has written there since. */
    int64_t unsaved_count;
    void *memo; /* On rank 0. */
    int kept;   /* The descriptor of OUT.kept, or 0. */
};

/* A foreign one is from another version of splitbox. */
enum sb_checkpoint_state {
    SB_NO_CHECKPOINT,
    SB_SOUND_CHECKPOINT,
    SB_DAMAGED_CHECKPOINT,
    SB_FOREIGN_CHECKPOINT
};

/* Collective. Reads OUT.progress. A checkpoint that is not sound must be closed before any use. */
enum sb_checkpoint_state sb_read_checkpoint(struct sb_checkpoint *checkpoint);

/* Collective. Reads all that a sound checkpoint relies on in the other two files, and returns the
 * path of one that has changed, or NULL. */
const char *sb_find_damage(const struct sb_checkpoint *checkpoint);

/* Collective. Notes the partial file's bytes outside its `count` extents of data, which must have
 * been flushed; and puts them back, undoing whatever a later kill has left half written there. */
void sb_save_structure(struct sb_checkpoint *checkpoint, struct sb_range *extents, int count);
void sb_restore_structure(struct sb_checkpoint *checkpoint);

/* Collective. Each rank's rows are done too. */
void sb_enter_rows(struct sb_checkpoint *checkpoint, const struct sb_range *rows, int64_t count);

/* Collective. Copies each rank's batches, which lie one after the other in `file`, to OUT.kept. */
void sb_enter_batches(struct sb_checkpoint *checkpoint, const struct sb_rows *batches,
                      int64_t count, FILE *file);

/* Not collective. Reads the next bytes of a saved batch, counted from its start. `*crc` begins as
 * 0, and is checked with the last of them. */
void sb_read_batch(struct sb_checkpoint *checkpoint, const struct sb_rows *batch,
                   struct sb_range bytes, void *to, uint32_t *crc);

/* Not collective. This rank writes `data` at these bytes of the partial file, and the next commit
 * saves their checksum. Nothing may write there again. */
void sb_note_data(struct sb_checkpoint *checkpoint, struct sb_range bytes, const void *data);

/* Collective. Syncs the partial file on all ranks, and then replaces OUT.progress. */
void sb_commit_checkpoint(struct sb_checkpoint *checkpoint, const void *memo, int64_t memo_bytes);

/* It then has nothing again. */
void sb_close_checkpoint(struct sb_checkpoint *checkpoint);

#endif
