/* What the shapes in splitbox's own outputs cannot tell about their tables. A new group of columns
 * of one length needs no entry here. */
#ifndef SB_COLUMNS_CONVENTIONS_H
#define SB_COLUMNS_CONVENTIONS_H

#include "kernels/base/types.h"

enum { SB_MOST_ROW_AXES = 3 };

/* A table whose rows are numbered by their place. If an axis is called A and the file has a dataset
 * /A_names, the rows get those names too. */
struct sb_row_convention {
    const char *table;                  /* A group, or the main dataset of the root. */
    const char *axes[SB_MOST_ROW_AXES]; /* Each row has one index on each of these. */
    /* If set, the rows are one list, and this member says where those of each `axes[0]` start. */
    const char *offsets;
    const char *pointer, *target; /* The member `pointer` holds indices of the axis `target`. */
};

/* NULL if there is none. */
const struct sb_row_convention *sb_row_convention(const char *table);

/* The axis, counted from the end, along which a list of this name gives the places of a grid's
 * cells: -1 for "x". It is 0 for other names. */
int sb_coordinate_axis(const char *name);

/* The names along the last axis of a dataset, with commas between them; or NULL. */
const char *sb_conventional_labels(const char *dataset);

/* Whether a dataset of the root is no column of the root's table, even if its length fits. */
bool sb_stands_apart(const char *dataset);

/* Orders the columns of any table: the known ones as the manual lists them, then others by name. */
int sb_compare_column_names(const char *a, const char *b);

#endif
