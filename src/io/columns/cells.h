/* Reads the cells of a planned table, a block of rows at a time. Nothing here is collective, and
 * reading may refuse. */
#ifndef SB_COLUMNS_CELLS_H
#define SB_COLUMNS_CELLS_H

#include "src/io/columns/plan.h"
#include "src/io/csv/format.h"
#include "src/io/input.h"

/* The caller sets all but the last two fields, and provides the memory. */
struct sb_column_reader {
    const struct sb_planned_column *plan;
    struct sb_input *input;  /* NULL unless the column has a dataset of numbers. */
    enum sb_element element; /* The type in a stored column's window, if it has one. */
    struct sb_cell_block block;
    void *window; /* It holds items that are looked up, or numbers on their way to the block. */
    int64_t window_items;

    struct sb_range cached; /* The items that are in the window. */
    int64_t owner;          /* Of the last row that was read. */
};

/* The bytes that a column has in its block for each row. */
int64_t sb_bytes_per_row(const struct sb_cell_block *block);

/* Fills the block of each column. `rows` must lie after those of the call before, and the caller
 * will go on to read up to the row `read_ahead_limit`. */
void sb_read_cells(const struct sb_table_plan *plan, struct sb_column_reader *readers,
                   struct sb_range rows, int64_t read_ahead_limit);

#endif
