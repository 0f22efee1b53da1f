/* A table whose length is not known until a stream has ended. Each rank keeps its rows in a
 * nameless file beside the output until progress is saved, and they are joined in the order of
 * their places. */
#ifndef SB_SPOOL_H
#define SB_SPOOL_H

#include "src/run/job.h"

/* A member of the struct that is a row, and the dataset that it becomes. A list ends with an entry
 * that has no name. */
struct sb_column {
    const char *name;
    enum sb_element element;
    size_t offset;
    const char *units;
    bool accumulates; /* The dataset is the running sum. Only for a row that is one int64_t. */
};

struct sb_spool;

/* Collective. The job owns it. */
struct sb_spool *sb_open_spool(struct sb_job *job, const struct sb_column *columns,
                               int64_t row_bytes);

/* For one thread at a time, in rising order of `place`. No two ranks, and no two runs, use the same
 * place. */
void sb_spool_rows(struct sb_spool *spool, int64_t place, const void *rows, int64_t count);

/* Refuses if the disk will not hold so many more rows, and then all this rank's in the output. */
void sb_expect_rows(const struct sb_spool *spool, int64_t count);

/* Collective. Moves the rows of all the job's spools to its checkpoint. No thread may be adding
 * any. */
void sb_save_spools(struct sb_job *job);

/* Collective. Adds the datasets to the output, and returns their length. */
int64_t sb_write_spool(struct sb_job *job, struct sb_spool *spool);

#endif
