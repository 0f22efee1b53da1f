/* Finds the table that an input names, and plans its columns. A table is a group of datasets that
 * share their first axes. Nothing here is collective, and any call may refuse. */
#ifndef SB_COLUMNS_PLAN_H
#define SB_COLUMNS_PLAN_H

#include "kernels/base/text.h"
#include "src/io/base/catalogue.h"
#include "src/io/base/index.h"

/* Where the values of a column come from. */
enum sb_column_kind {
    SB_STORED, /* A dataset has a number, or a list of numbers, for each row. */
    SB_PLACE,  /* The value is the row's index on the axis `key`. */
    /* A dataset of offsets divides the rows into runs, and the value is the number of the row's
     * run. */
    SB_OWNER,
    /* The earlier column `key` holds an index, and the value is a dataset's item there. */
    SB_LOOKED_UP,
};

struct sb_planned_column {
    enum sb_column_kind kind;
    int key;
    /* The length of the dataset's first axis, and the size of each text if it holds texts. */
    int64_t length, text_bytes;
    int64_t width;  /* How many numbers the dataset has for each row. */
    bool is_hidden; /* The column is not written, and serves only as a key. */
    /* The column's title and its dataset, such as "area" and "x.h5:/regions/area". Either may be
     * empty. */
    const char *title, *input;
};

struct sb_table_plan {
    struct sb_shape rows; /* The rows run through these axes in C order. */
    bool is_unsized;      /* In a dry run, the number of rows is not known yet. */
    int count;            /* The number of columns, or 0 if the input is a single array. */
    struct sb_planned_column *columns;
    struct sb_text name; /* "x.h5:/regions" */
    /* Other inputs that the user could name, for messages. For a single array, this lists all that
     * can be written from its file. For a table, it lists the file's tables if there are others. */
    struct sb_text choices;
};

/* Replaces sb_index_array_file() for an input that may be a table. */
void sb_index_table(const char *input, int series, struct sb_index *index);

/* Whether the index describes a table of columns, and so cannot be opened as an array. */
bool sb_is_table(const struct sb_index *index);

/* Returns the plan that an index holds. Any index may be given. The caller frees the list of
 * columns, but their texts belong to the index. */
struct sb_table_plan sb_table_plan_of(const struct sb_index *index);

#endif
