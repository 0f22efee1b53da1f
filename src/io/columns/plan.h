/* Finds the table that an input means, among the datasets of a file. A table is a group of datasets
 * that share their first axes. Nothing here is collective, and any call may refuse. */
#ifndef SB_COLUMNS_PLAN_H
#define SB_COLUMNS_PLAN_H

#include "kernels/base/text.h"
#include "src/io/base/catalogue.h"
#include "src/io/base/index.h"

enum sb_column_kind {
    SB_STORED,    /* A dataset has a number for each row, or one more axis of them. */
    SB_PLACE,     /* The row's index on the axis `key`. */
    SB_OWNER,     /* The last index at which a dataset of offsets is not above the row's number. */
    SB_LOOKED_UP, /* The item of a dataset to which the earlier column `key` points. */
};

struct sb_planned_column {
    enum sb_column_kind kind;
    int key;
    int64_t length, text_bytes; /* Of the dataset's first axis, and of its texts if it has any. */
    int64_t width;              /* Of the dataset's further axis, or 1. */
    bool is_hidden;             /* It serves only as a key. */
    const char *title, *input;  /* Such as "area" and "x.h5:/regions/area". Either may be empty. */
};

struct sb_table_plan {
    struct sb_shape rows; /* They run through these axes in C order. */
    bool is_unsized;
    int count; /* If 0, the input is one array. */
    struct sb_planned_column *columns;
    struct sb_text name; /* "x.h5:/regions" */
    /* Of one array, all that can be written from its file. Of a table, the file's groups that are
     * tables, if there are others. */
    struct sb_text choices;
};

/* Stands in for sb_index_array_file() where the input may be a table. */
void sb_index_table(const char *input, int series, struct sb_index *index);

/* Whether the index is that of several columns, and so cannot be opened as an array. */
bool sb_is_table(const struct sb_index *index);

/* Of any index. The list of columns is to be freed, and their texts belong to the index. */
struct sb_table_plan sb_table_plan_of(const struct sb_index *index);

#endif
