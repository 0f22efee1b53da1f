/* A table whose length is not known until a stream has ended. Each rank keeps its rows in a
 * nameless file beside the output until progress is saved, and they are joined in the order of
 * their places. */
#ifndef SB_SPOOL_H
#define SB_SPOOL_H

#include "kernels/base/types.h"

struct sb_spool;

/* For one thread at a time, in rising order of `place`. No two ranks, and no two runs, use the same
 * place. */
void sb_spool_rows(struct sb_spool *spool, int64_t place, const void *rows, int64_t count);

/* Refuses if the disk will not hold so many more rows, and then all this rank's in the output. */
void sb_expect_rows(const struct sb_spool *spool, int64_t count);

#endif
