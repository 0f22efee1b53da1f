/* Checks a text table in one pass, and makes its index. With the index, any part of the table can
 * be read without holding the rest. Nothing here is collective. */
#ifndef SB_TABLE_SURVEY_H
#define SB_TABLE_SURVEY_H

#include "src/io/text/lines.h"

enum { SB_CELLS_FOR_A_MARK = 4096 };

enum sb_row_names { SB_NO_ROW_NAMES, SB_ROW_NUMBERS, SB_ROW_WORDS };

/* The index is one block of memory without pointers, so that it can be copied and sent. */
struct sb_table_index {
    int64_t bytes;
    int64_t rows, columns; /* The row names count as a column. */
    enum sb_row_names row_names;
    bool has_decimal_commas;
    bool has_phrases; /* The row names may hold blanks. */
    bool is_indented; /* The rows start with a separator. */
    bool counts_rows; /* The first column goes up by one, from 0 or 1. */

    /* The fields from here to `empty_row` are signs that the table may have been misread, and lead
     * to warnings. This first one says that the commas may be decimal commas. */
    bool may_be_one_column;
    bool may_number_its_rows;    /* The header lacks one name, and the first column counts up. */
    bool may_number_its_columns; /* The first row may be the header that pandas makes up. */
    int64_t doubtful_title;      /* The line above the first row, if it could be a row too; or 0. */
    /* The number of names in the header, if the rows have fewer cells; or 0. */
    int64_t header_names;
    int64_t empty_row; /* The first line among the rows that has only separators, or 0. */

    /* The last titles, headers and comments above the numbers. Each ends with a line feed. */
    char heading[16 * SB_KIB];
    /* The place of every SB_CELLS_FOR_A_MARK-th cell, counted along the rows. */
    struct sb_text_place marks[];
};

/* Reads the whole file, and refuses anything in it that could be understood in two ways. The result
 * is to be freed. */
struct sb_table_index *sb_survey_table(const char *path);

#endif
