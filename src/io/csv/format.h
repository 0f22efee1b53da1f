/* Writes CSV and TSV files. The reader for them is in src/io/tables/. Nothing here is
 * collective. */
#ifndef SB_CSV_FORMAT_H
#define SB_CSV_FORMAT_H

#include "src/io/base/writer.h"

/* These writers take text through sb_append_to_output(). The functions below make that text. */
extern const struct sb_writer sb_csv_writer, sb_tsv_writer;

/* Some rows of one or more neighbouring columns. The cells lie in memory row by row. */
struct sb_cell_block {
    enum sb_element element; /* A type that sb_cell_element() has returned. */
    /* If not 0, the cells are texts of this size. A shorter text ends with a NUL. */
    int64_t text_bytes;
    int64_t columns;
    void *cells;
};

/* Returns the type to which elements must be converted to become cells. A complex element becomes
 * two cells. */
enum sb_element sb_cell_element(enum sb_element element);

/* Returns the most characters that one row of a block can take, including its separators. */
int64_t sb_most_characters(const struct sb_cell_block *block);

/* Writes `rows` of the blocks side by side, and returns the end of the text. Any thread may call
 * this. */
char *sb_put_rows(char *to, const struct sb_cell_block *blocks, int count, struct sb_range rows,
                  char separator);

/* Writes a text as one cell, in at most 2 * `bytes` + 3 characters, and returns the end. */
char *sb_put_text(char *to, const char *text, int64_t bytes);

#endif
