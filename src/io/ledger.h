/* What an unfinished stream has done, in two files beside its partial output.
 *
 * OUT.kept only grows. It has the partial file's own structure, and the rows of tables.
 * OUT.progress says what is done and how much of OUT.kept counts; it is replaced in one step, once
 * all that it speaks of is on the disk. So a kill at any moment leaves a state to go on from. Only
 * the build that wrote them reads them. */
#ifndef SB_LEDGER_H
#define SB_LEDGER_H

#include "src/io/destination.h"

/* Consecutive rows of a table. */
struct sb_rows {
    int64_t table, place;
    int64_t rows, sum; /* Of a column that accumulates. */
    int64_t offset;    /* In the file that has them. */
};

struct sb_ledger_head {
    char version[32], fingerprint[32];
    struct sb_range part; /* Of the step: see struct sb_stream. */
    int64_t ranges, batches, memo_bytes;
    int64_t structure_bytes, kept_bytes;
    int64_t data_end, file_bytes; /* Of the partial file. */
};

/* Zeroed but for its destination, it has nothing. All ranks hold the same, except for the memo. */
struct sb_ledger {
    struct sb_destination *destination;
    struct sb_ledger_head head;
    struct sb_range *done; /* Rows of the stream, counted through its frames, in order. */
    struct sb_rows *batches;
    void *memo; /* On rank 0. */
    int kept;   /* The descriptor of OUT.kept, or 0. */
};

/* One that another version has written counts as damaged. */
enum sb_ledger_state { SB_NO_LEDGER, SB_SOUND_LEDGER, SB_DAMAGED_LEDGER };

/* Collective. Reads the ledger of its destination. A damaged one must be closed before any use. */
enum sb_ledger_state sb_read_ledger(struct sb_ledger *ledger);

/* Collective. Notes the partial file's bytes outside its `count` extents of data, which must have
 * been flushed; and puts them back, undoing whatever a later kill has left half written there. */
void sb_save_structure(struct sb_ledger *ledger, struct sb_range *extents, int count);
void sb_restore_structure(struct sb_ledger *ledger);

/* Collective. Each rank's rows are done too. */
void sb_enter_rows(struct sb_ledger *ledger, const struct sb_range *rows, int64_t count);

/* Collective. Copies each rank's batches, which lie one after the other in `file`, to OUT.kept. */
void sb_enter_batches(struct sb_ledger *ledger, const struct sb_rows *batches, int64_t count,
                      int64_t row_bytes, FILE *file);

/* Not collective. */
void sb_read_kept(struct sb_ledger *ledger, int64_t offset, void *to, int64_t bytes);

/* Collective. Syncs the partial file on all ranks, and then replaces OUT.progress. */
void sb_commit_ledger(struct sb_ledger *ledger, const void *memo, int64_t memo_bytes);

/* It then has nothing again. */
void sb_close_ledger(struct sb_ledger *ledger);

#endif
