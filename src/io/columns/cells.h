/* Reads the cells of a table that plan.h has planned, a block of rows at a time. Nothing here is
 * collective, and reading may refuse. */
#ifndef SB_COLUMNS_CELLS_H
#define SB_COLUMNS_CELLS_H

#include "src/io/columns/plan.h"
#include "src/io/csv/format.h"
#include "src/io/input.h"

/* Reads one column. The caller provides the memory, and sets all fields but the last two. */
struct sb_column_reader {
    const struct sb_planned_column *plan;
    struct sb_input *input;  /* NULL unless the column has a dataset of numbers. */
    enum sb_element element; /* The type of the numbers in the window of an SB_STORED column. */
    struct sb_cell_block block;
    /* A buffer for a part of the column's dataset. It holds either items that are looked up, or
     * numbers that have yet to be converted for the block. */
    void *window;
    int64_t window_items;

    struct sb_range cached; /* The items that are in the window. */
    int64_t owner;          /* For an SB_OWNER column, its value in the last row that was read. */
};

/* Returns the number of bytes that one row takes in a block. */
int64_t sb_bytes_per_row(const struct sb_cell_block *block);

/* Fills the block of each column with `rows`, which must lie after those of the previous call. The
 * caller will go on to read up to the row `read_ahead_limit`. */
void sb_read_cells(const struct sb_table_plan *plan, struct sb_column_reader *readers,
                   struct sb_range rows, int64_t read_ahead_limit);

#endif
