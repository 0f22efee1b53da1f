#include "src/io/tables/cells.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

void sb_cells_close(struct sb_cells *cells)
{
    sb_lines_close(&cells->lines);
    free(cells->field.text);
}

static bool starts_with_an_error_value(const char *text)
{
    static const char *const errors[] = {"#N/A",  "#DIV/0!", "#VALUE!", "#REF!",  "#NAME?",
                                         "#NUM!", "#NULL!",  "#NV",     "#WERT!", "#ZAHL!",
                                         "#IND",  "#INF",    "#QNAN",   "#SNAN"};
    for (int i = 0; *text == '#' && i < SB_LENGTH(errors); i++) {
        size_t length = strlen(errors[i]);
        if (strncmp(text, errors[i], length) == 0 && !isalpha((unsigned char)text[length]))
            return true;
    }
    return false;
}

static const char *pass_separator(struct sb_cells *cells, struct sb_cell *cell)
{
    for (;; cells->lines.at++) {
        const char *at = sb_look_ahead(&cells->lines);
        if (*at == ',' && !cells->has_decimal_commas)
            cell->commas++;
        else if (*at == ';')
            cell->semicolons++;
        else if (*at == '\t')
            cell->tabs++;
        else if (*at != ' ')
            return at;
        cell->is_after_a_blank |= *at == ' ' || *at == '\t';
    }
}

bool sb_next_cell(struct sb_cells *cells, struct sb_cell *cell)
{
    *cell = (struct sb_cell){0};
    const char *start = pass_separator(cells, cell);
    const char *ends = cells->has_decimal_commas ? "# \t;\r\n" : "# \t;\r\n,";
    if (cells->is_at_a_phrase)
        ends = cells->has_decimal_commas ? "#\t;\r\n" : "#\t;\r\n,";
    sb_clear_fields(&cells->field);
    const char *end = sb_take_field(&cells->field, start, ends);
    /* The # of a spreadsheet's #N/A, or of Visual C's 1.#INF, starts no comment. */
    if (starts_with_an_error_value(end)) {
        sb_clear_fields(&cells->field);
        end = sb_take_field(&cells->field, start, ends + 1);
    }
    cell->text = cells->field.text;
    cell->is_quoted = *start == '"';
    cells->lines.at = end;
    return end > start;
}

bool sb_parse_cell(const char *text, double *value)
{
    char plain[64], *end = NULL;
    size_t length = strspn(text, "0123456789+-.,eEdD");
    if (length == 0 || length >= sizeof plain || text[length])
        return false;
    for (size_t i = 0; i <= length; i++) {
        plain[i] = (char)(text[i] == 'd' || text[i] == 'D' ? 'e' : text[i]);
        if (text[i] == ',' && i > 0 && isdigit((unsigned char)text[i + 1]))
            plain[i] = '.';
    }
    *value = strtod(plain, &end);
    return *end == '\0' && isfinite(*value);
}

bool sb_marks_no_value(const char *text)
{
    static const char *const marks[] = {"",     "NA",   "N/A",     "n/a", "<NA>", "NULL", "null",
                                        "None", "none", "missing", "?",   "??",   ".",    "..",
                                        "-",    "--",   "–",       "—",   "Null", "NONE", "nil",
                                        "na",   "n.a.", "N.A.",    "NaT", "\\N"};
    for (int i = 0; i < SB_LENGTH(marks); i++) {
        if (strcmp(text, marks[i]) == 0)
            return true;
    }
    char *end = NULL;
    bool is_finite = isfinite(strtod(text, &end));
    return is_finite ? starts_with_an_error_value(end) : *end == '\0';
}
