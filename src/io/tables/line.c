#include "src/io/tables/line.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

static const char DIGITS[] = "0123456789";

static void count_separators(struct sb_table_line *line, const struct sb_cell *cell)
{
    line->commas += cell->commas;
    line->semicolons += cell->semicolons;
    line->tabs += cell->tabs;
}

static void note_separator(struct sb_table_line *line, const struct sb_cell *cell)
{
    count_separators(line, cell);
    int64_t marks = cell->commas + cell->semicolons;
    if (line->cells == 0) {
        line->leading_gaps += marks;
        line->starts_with_a_tab |= cell->tabs > 0;
        return;
    }
    line->has_gap |= marks > 1;
    line->delimiters += marks + cell->tabs > 0;
    line->by_commas |= cell->commas > 0;
    line->by_semicolons |= cell->semicolons > 0;
    line->by_tabs |= marks == 0 && cell->tabs > 0;
    line->by_spaces |= marks == 0 && cell->tabs == 0;
}

static void keep_first(struct sb_stray_word *word, const char *text)
{
    if (!word->is_there)
        snprintf(word->text, sizeof word->text, "%s", text);
    word->is_there = true;
}

/* East Asian keyboards type the full-width digits from U+FF10 on. */
static bool starts_with_a_digit(const char *text)
{
    const unsigned char *bytes = (const unsigned char *)text;
    return isdigit(*bytes) ||
           (strncmp(text, "\xef\xbc", 2) == 0 && bytes[2] >= 0x90 && bytes[2] <= 0x99);
}

static void note_word(struct sb_table_line *line, const char *text)
{
    int64_t letters = 0, digits = 0, date_marks = 0;
    for (const char *at = text; *at; at++) {
        letters += isalpha((unsigned char)*at) != 0;
        digits += starts_with_a_digit(at);
        line->has_fraction_in_a_word |= *at == '.' && isdigit((unsigned char)at[1]);
        date_marks += at > text && strchr("-/:.", *at);
    }
    bool is_missing = sb_marks_no_value(text), is_near = !is_missing && digits > 0 && letters <= 1;
    line->missing += is_missing;
    line->near_numbers += is_near;
    line->typos += is_near && !isalpha((unsigned char)*text) && date_marks < 2;
    line->units += *text == '(' || *text == '[';
    line->dashes += *text && !text[strspn(text, "-")];
    line->characters += (int64_t)strlen(text);
    line->has_letters |= letters > 0;
    line->starts_with_no_value |= is_missing && line->cells == 0;
    keep_first(&line->word, text);
    if (line->cells > 0)
        keep_first(&line->later_word, text);
}

/* `digits` is the number without its sign, and starts with `leading` digits. */
static void note_halves(struct sb_table_line *line, const struct sb_cell *cell, const char *digits,
                        size_t leading)
{
    bool is_padded = digits[0] == '0' && leading > 1;
    if (line->cells % 2 == 0) {
        line->splits_numbers &= !digits[leading] && !is_padded && !cell->is_quoted;
        line->pads_a_second_half |= strcmp(cell->text, "-0") == 0;
        return;
    }
    bool is_fraction = !strchr(digits, '.'), is_group = leading == 3;
    line->splits_numbers &= digits == cell->text && (is_fraction || is_group) && cell->commas &&
                            !cell->is_after_a_blank;
    line->pads_a_second_half |= is_padded;
}

static void note_number(struct sb_table_line *line, const struct sb_cell *cell, double value)
{
    const char *digits = cell->text + (*cell->text == '-' || *cell->text == '+');
    size_t leading = strspn(digits, DIGITS);
    line->numbers++;
    line->whole_numbers += !digits[leading];
    line->points += digits[leading] == '.';
    line->counts_from_zero &= !digits[leading] && value == (double)line->cells;
    if (digits[leading] == ',') {
        const char *fraction = digits + leading + 1;
        bool may_group = leading <= 3 && digits[0] != '0' && strlen(fraction) == 3 &&
                         strspn(fraction, DIGITS) == 3;
        line->has_sure_decimal_comma |= !may_group;
        if (!*line->comma_number)
            snprintf(line->comma_number, sizeof line->comma_number, "%s", cell->text);
    }
    note_halves(line, cell, digits, leading);
    if (line->cells == 0) {
        line->starts_with_a_number = true;
        line->first_value = value;
    }
}

void sb_note_cell(struct sb_table_line *line, const struct sb_cell *cell)
{
    /* R writes "" for the empty corner above its row names. */
    if (sb_is_one_empty_cell(line)) {
        *line = (struct sb_table_line){line->number, .leading_gaps = line->leading_gaps};
        line->leading_gaps += cell->commas + cell->semicolons == 0;
    }
    if (line->cells == 0)
        line->counts_from_zero = line->splits_numbers = true;
    line->quotes_only_the_first =
        line->cells == 0 ? cell->is_quoted : line->quotes_only_the_first && !cell->is_quoted;
    note_separator(line, cell);
    double value = 0;
    if (sb_parse_cell(cell->text, &value)) {
        note_number(line, cell, value);
    } else {
        note_word(line, cell->text);
        line->counts_from_zero = line->splits_numbers = false;
    }
    line->cells++;
}

void sb_note_end(struct sb_table_line *line, const struct sb_cell *end)
{
    count_separators(line, end);
    line->leading_gaps += line->cells == 0 ? end->commas + end->semicolons : 0;
}

char sb_separator_of(const struct sb_table_line *line)
{
    return (char)(line->semicolons ? ';' : line->commas ? ',' : line->tabs ? '\t' : ' ');
}

int64_t sb_fields_in(const struct sb_table_line *line)
{
    int64_t marks = line->commas + line->semicolons;
    return 1 + (marks ? marks : line->tabs);
}

bool sb_is_one_empty_cell(const struct sb_table_line *line)
{
    return line->cells == 1 && line->word.is_there && !*line->word.text;
}

bool sb_resembles_a_row(const struct sb_table_line *line)
{
    if (sb_is_one_empty_cell(line))
        return false;
    int64_t values = line->numbers + line->missing;
    bool has_no_real_word = values + line->near_numbers == line->cells;
    return values == line->cells || 2 * line->numbers > line->cells ||
           (has_no_real_word && line->cells > 1 && (values > 0 || !line->has_letters));
}

int64_t sb_names_in(const struct sb_table_line *line)
{
    bool is_delimited = line->delimiters || line->leading_gaps || line->starts_with_a_tab;
    return is_delimited && line->cells > 0 ? line->delimiters + 1 : line->cells;
}
