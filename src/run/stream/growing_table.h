/* A table whose length is not known until a stream has ended. Each rank keeps its rows in a
 * nameless file beside the output until progress is saved, and they are joined in the order of
 * their places. */
#ifndef SB_GROWING_TABLE_H
#define SB_GROWING_TABLE_H

#include "kernels/base/types.h"

struct sb_growing_table;

/* Appends `count` rows. `place` sets their position in the final table, and must rise from call to
 * call. No two ranks, and no two runs, may use the same place. Only one thread at a time may call
 * this. */
void sb_append_table_rows(struct sb_growing_table *table, int64_t place, const void *rows,
                          int64_t count);

/* Refuses if the disk has no room for `count` more rows in the table's file, and for a copy of all
 * this rank's rows in the output. */
void sb_expect_rows(const struct sb_growing_table *table, int64_t count);

#endif
