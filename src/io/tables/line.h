/* Collects facts about one line of a text table, by which a row of data can be told from a title or
 * a header. A word here is a cell that is not a number. */
#ifndef SB_TABLE_LINE_H
#define SB_TABLE_LINE_H

#include "src/io/tables/cells.h"

enum { SB_QUOTED_BYTES = 41 };

/* The first word of a line, kept for a message. */
struct sb_stray_word {
    bool is_there;
    char text[SB_QUOTED_BYTES];
};

struct sb_table_line {
    int64_t number;
    int64_t cells, numbers, missing;
    int64_t near_numbers; /* Words with digits and at most one letter, such as x1 or 1O. */
    int64_t typos;        /* Those of them that look like neither names nor dates. */
    int64_t units;        /* Words that start with a bracket. */
    int64_t dashes;       /* Words of nothing but dashes. */
    int64_t characters;   /* In all words. */
    bool has_letters, has_fraction_in_a_word;
    struct sb_stray_word word, later_word; /* `later_word` ignores the first cell. */

    /* The first cell, which may be the row's name. */
    bool starts_with_a_number, starts_with_no_value, quotes_only_the_first;
    double first_value;

    /* The separators. */
    int64_t leading_gaps;             /* Empty cells before the first. */
    int64_t delimiters;               /* Separators with a comma, a semicolon or a tab. */
    int64_t commas, semicolons, tabs; /* These count those at the ends of the line too. */
    bool starts_with_a_tab, has_gap;
    bool by_commas, by_semicolons, by_tabs, by_spaces;

    /* How the numbers are written. */
    int64_t points;                     /* Numbers with a decimal point. */
    int64_t whole_numbers;              /* Numbers with only digits and a sign. */
    char comma_number[SB_QUOTED_BYTES]; /* The first number with a comma, if there is any. */
    /* A number has a comma that cannot group thousands. 1,5 has one, and 1,500 does not. */
    bool has_sure_decimal_comma;
    bool counts_from_zero; /* The cells are 0, 1, 2 and so on. */
    /* Each pair of cells, with the comma between them, could be one number. */
    bool splits_numbers;
    /* A pair such as 0,05 or -0,5 suggests a decimal comma, since nobody would write 05 or -0 as a
     * number of its own. */
    bool pads_a_second_half;
};

/* Adds the facts of the next cell to a line. Start with a line that is zeroed but for `number`. */
void sb_note_cell(struct sb_table_line *line, const struct sb_cell *cell);

/* Notes the separator after the last cell. */
void sb_note_end(struct sb_table_line *line, const struct sb_cell *end);

/* Returns the line's separator. It is the first of semicolon, comma and tab that the line has, or
 * else a blank. */
char sb_separator_of(const struct sb_table_line *line);

/* Returns the number of fields in the line if each separator ends one, so that empty fields count
 * too. */
int64_t sb_fields_in(const struct sb_table_line *line);

/* Whether the line is only a pair of quotes. That is a missing value, or an empty line between
 * titles. */
bool sb_is_one_empty_cell(const struct sb_table_line *line);

/* Whether a line with words in it is more likely a faulty row than a title or a header. */
bool sb_resembles_a_row(const struct sb_table_line *line);

/* Returns how many columns the line would name if it were a header. */
int64_t sb_names_in(const struct sb_table_line *line);

#endif
