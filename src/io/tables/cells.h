/* Reads the cells of a text table one at a time, so that a row may have any length. */
#ifndef SB_CELLS_H
#define SB_CELLS_H

#include "src/io/text/fields.h"
#include "src/io/text/lines.h"

struct sb_cells {
    struct sb_lines lines;
    struct sb_fields field;
    bool has_decimal_commas; /* If set, a comma is a part of a number, and no separator. */
    bool is_at_a_phrase;     /* The next cell may hold blanks, as a date with its time does. */
};

/* One cell, and the separator before it. `text` is valid until the next cell is read. */
struct sb_cell {
    const char *text;
    bool is_quoted;
    int64_t commas, semicolons, tabs; /* In the separator before the cell. */
    bool is_after_a_blank;
};

void sb_cells_close(struct sb_cells *cells);

/* Reads the next cell of the current line. At a comment or at the end of the line it returns false,
 * and sets only the fields that describe the separator. */
bool sb_next_cell(struct sb_cells *cells, struct sb_cell *cell);

/* Returns whether all of `text` is a finite number, and gives its value. The number may have a
 * decimal comma, or Fortran's exponent D. */
bool sb_parse_cell(const char *text, double *value);

/* Whether `text` is what a program writes for a value that is missing or not finite. */
bool sb_marks_no_value(const char *text);

#endif
