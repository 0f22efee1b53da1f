/* Facts about the tables in splitbox's own outputs that the shapes of their datasets cannot tell. A
 * new group whose datasets all have the same length needs no entry here. */
#ifndef SB_COLUMNS_CONVENTIONS_H
#define SB_COLUMNS_CONVENTIONS_H

#include "kernels/base/types.h"

enum { SB_MOST_ROW_AXES = 3 };

/* Describes a table whose rows are identified by their indices, such as (frame, y, x). If an axis
 * is called A and the file has a dataset /A_names, the rows get those names too. */
struct sb_row_convention {
    const char *table;                  /* The name of a group, or of the root's main dataset. */
    const char *axes[SB_MOST_ROW_AXES]; /* Each row has one index on each of these. */
    /* If not NULL, the rows form one flat list. This dataset of the group then gives the first row
     * that belongs to each index of `axes[0]`. */
    const char *offsets;
    /* The dataset `pointer` of the group holds indices of the axis `target`. */
    const char *pointer, *target;
};

/* Returns the convention for a table, or NULL if it has none. */
const struct sb_row_convention *sb_row_convention(const char *table);

/* If a dataset of this name holds the coordinates along one axis of a grid, returns that axis,
 * counted from the end. For example, "x" gives -1 and "y" gives -2. Other names give 0. */
int sb_coordinate_axis(const char *name);

/* Returns the labels of the entries along a dataset's last axis, such as "xx,yy,xy", or NULL. */
const char *sb_conventional_labels(const char *dataset);

/* Whether a dataset of the root must be left out of the root's table, even if its length fits. */
bool sb_stands_apart(const char *dataset);

/* Compares two names, to sort the columns of a table. Known columns come first, in the order of the
 * manual. The others follow in the order of their names. */
int sb_compare_column_names(const char *a, const char *b);

#endif
