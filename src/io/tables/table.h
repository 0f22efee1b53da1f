/* A table of numbers in text, as an array of [rows, columns]. Its numbers are not held: each read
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
    int64_t next_cell;              /* Counted along the rows; -1 before the first read. */
    int64_t first_column;           /* Of the file. 1 leaves the row names out. */
    struct sb_column_choice choice; /* If it has columns, the array has only those. */
};

/* Call before selecting `slices`, which may be NULL. If they choose among the columns, the row
 * numbers count as column 0, as they do in the file. */
void sb_prepare_selection(struct sb_table *table, const char *slices);

/* Leaves the array with the wanted columns in their order, if the header tells which they are. */
void sb_choose_columns(struct sb_table *table, const struct sb_wanted_column *wanted);

/* What the user should check about how the table is read, with a line feed after each warning. */
struct sb_text sb_table_warnings(const struct sb_table *table);

/* The line of the file that holds a row. */
int64_t sb_line_of_row(struct sb_table *table, int64_t row);

#endif
