/* CSV and TSV as outputs. src/io/tables/ reads them. Nothing here is collective. */
#ifndef SB_CSV_FORMAT_H
#define SB_CSV_FORMAT_H

#include "src/io/base/writer.h"

/* They take the text that the functions below make, through sb_append_to_output(). */
extern const struct sb_writer sb_csv_writer, sb_tsv_writer;

/* Neighbouring columns, whose cells lie in memory row by row. */
struct sb_cell_block {
    enum sb_element element; /* One that sb_cell_element() gives. */
    int64_t text_bytes;      /* If not 0, the cells are texts of this size, which a NUL may end. */
    int64_t columns;
    void *cells;
};

/* The type as which elements are to be read. A complex one is two cells. */
enum sb_element sb_cell_element(enum sb_element element);

/* The most characters that a block takes in one row, with its separators. */
int64_t sb_most_characters(const struct sb_cell_block *block);

/* Writes `rows` of the blocks side by side, and returns the end. Any thread may call this. */
char *sb_put_rows(char *to, const struct sb_cell_block *blocks, int count, struct sb_range rows,
                  char separator);

/* Writes a text as one cell, in at most 2 * `bytes` + 3 characters, and returns the end. */
char *sb_put_text(char *to, const char *text, int64_t bytes);

#endif
