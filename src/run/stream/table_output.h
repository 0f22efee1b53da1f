/* Opens a job's growing tables, and writes them as datasets. Every function is collective. */
#ifndef SB_RUN_STREAM_TABLE_OUTPUT_H
#define SB_RUN_STREAM_TABLE_OUTPUT_H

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

/* Tells a dry run's later steps of the datasets that a growing table will become. */
void sb_declare_table(struct sb_job *job, const struct sb_column *columns);

/* The job owns the table. */
struct sb_growing_table *sb_open_growing_table(struct sb_job *job, const struct sb_column *columns,
                                               int64_t row_bytes);

/* Moves the rows of all the job's tables to its checkpoint. No thread may be adding any. */
void sb_save_growing_tables(struct sb_checkpointer *checkpointer);

/* Adds the datasets to the output, and returns their length. */
int64_t sb_write_growing_table(struct sb_job *job, struct sb_growing_table *table);

#endif
