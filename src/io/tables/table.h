/* Reads a text table as an array [rows, columns]. The numbers are not kept in memory. Each read
 * parses the part of the file that it needs. Nothing here is collective. */
#ifndef SB_TABLE_H
#define SB_TABLE_H

#include "src/io/base/reader.h"
#include "src/io/tables/cells.h"
#include "src/io/tables/header.h"
#include "src/io/tables/survey.h"

struct sb_table {
    struct sb_array_file file;
    const struct sb_table_index *index;
    struct sb_cells cells;
    int64_t next_cell;    /* Counted along the rows; -1 before the first read. */
    int64_t first_column; /* The first column that is read: 1 to skip row names, else 0. */
    struct sb_column_choice choice; /* If it has columns, the array has only those. */
};

/* Call this before selecting `slices`, which may be NULL. If the slices choose among the columns, a
 * column of row numbers counts as column 0, as it does in the file. */
void sb_prepare_selection(struct sb_table *table, const char *slices);

/* Cuts the array down to the `wanted` columns, in their order, if the header tells which they
 * are. */
void sb_choose_columns(struct sb_table *table, const struct sb_wanted_column *wanted);

/* Returns warnings about how the table is read, with a line feed after each. */
struct sb_text sb_table_warnings(const struct sb_table *table);

/* Returns the number of the line that holds a row. */
int64_t sb_line_of_row(struct sb_table *table, int64_t row);

#endif
