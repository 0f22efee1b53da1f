/* The cells of a text table, one at a time, so that a row may have any length. */
#ifndef SB_CELLS_H
#define SB_CELLS_H

#include "src/io/text/fields.h"
#include "src/io/text/lines.h"

struct sb_cells {
    struct sb_lines lines;
    struct sb_fields field;
    bool has_decimal_commas; /* A comma then belongs to a cell, and separates none. */
    bool is_at_a_phrase;     /* The next cell may hold blanks, as a date with its time does. */
};

/* The text is valid until the next cell is read. */
struct sb_cell {
    const char *text;
    bool is_quoted;
    int64_t commas, semicolons, tabs; /* In the separator before the cell. */
    bool is_after_a_blank;
};

void sb_cells_close(struct sb_cells *cells);

/* Reads the next cell of the current line. At a comment or the line's end it returns false, and the
 * cell has only its separator. */
bool sb_next_cell(struct sb_cells *cells, struct sb_cell *cell);

/* Whether all of `text` is a finite number. It may have a decimal comma, or Fortran's D. */
bool sb_parse_cell(const char *text, double *value);

/* Whether `text` is what a program writes for a value that is missing or not finite. */
bool sb_marks_no_value(const char *text);

#endif
