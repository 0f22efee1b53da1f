/* The pass that checks a text table and makes its index. */
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "kernels/base/text.h"
#include "src/base/allocation.h"
#include "src/base/error.h"
#include "src/io/tables/line.h"
#include "src/io/tables/survey.h"

enum { LONGEST_HEADING_LINE = 4096 };

struct survey {
    const char *path;
    struct sb_cells cells;
    struct sb_table_index *index;
    int64_t room; /* For marks. */

    struct sb_table_line above, first; /* The last line of words, and the first row. */
    int64_t titles;                    /* Lines of words so far. */
    struct sb_table_line header;       /* The line that seems to name the columns. */
    bool header_is_comment;
    struct sb_table_line dashes; /* The last line of dashes above the rows. */
    bool may_name_rows;
    int64_t empty_line; /* The first that has only separators, below the first row. */

    /* What all rows so far have shown. */
    bool first_cells_are_numbers, first_cells_are_whole, splits_numbers, pads_a_second_half;
    bool by_commas, has_points, has_sure_decimal_comma, has_later_whole_number;
    struct sb_table_line with_comma; /* The first row that has a comma within a number. */
};

#define REFUSE_LINE(survey, line, format, ...)                                                     \
    sb_refuse("%s, line %" PRId64 ": " format, (survey)->path, (line)->number, __VA_ARGS__)

static int64_t index_bytes(int64_t marks)
{
    return (int64_t)(sizeof(struct sb_table_index) + marks * sizeof(struct sb_text_place));
}

/* The marks of a line that is no row are overwritten by those of the next line. */
static void set_mark(struct survey *survey, int64_t mark, struct sb_text_place place)
{
    if (mark >= survey->room) {
        survey->room = 2 * (mark + 1);
        survey->index = sb_reallocate(survey->index, index_bytes(survey->room));
    }
    survey->index->marks[mark] = place;
}

/* A line without cells has the number of its separators as `leading_gaps`. */
static struct sb_table_line split_line(struct survey *survey)
{
    struct sb_table_line line = {survey->cells.lines.number};
    int64_t earlier = survey->index->rows * survey->index->columns;
    for (struct sb_cell cell;; sb_note_cell(&line, &cell)) {
        bool is_marked = (earlier + line.cells) % SB_CELLS_FOR_A_MARK == 0;
        struct sb_text_place place = sb_lines_place(&survey->cells.lines);
        survey->cells.is_at_a_phrase = survey->index->has_phrases && line.cells == 0;
        if (!sb_next_cell(&survey->cells, &cell)) {
            sb_note_end(&line, &cell);
            return line;
        }
        if (is_marked)
            set_mark(survey, (earlier + line.cells) / SB_CELLS_FOR_A_MARK, place);
    }
}

/* Where semicolons or tabs separate the cells, a comma can only be part of a number. */
static struct sb_table_line read_line(struct survey *survey)
{
    struct sb_text_place start = sb_lines_place(&survey->cells.lines);
    survey->cells.has_decimal_commas = survey->index->has_decimal_commas;
    struct sb_table_line line = split_line(survey);
    if (!line.by_commas || !(line.by_semicolons || line.by_tabs) || survey->by_commas)
        return line;
    sb_lines_seek(&survey->cells.lines, start);
    survey->cells.has_decimal_commas = true;
    return split_line(survey);
}

/* Adds the rest of the current line to the heading, whose oldest lines make room. */
static void keep_heading(struct survey *survey)
{
    char *heading = survey->index->heading;
    const char *text = sb_look_ahead(&survey->cells.lines);
    size_t length = strcspn(text, "\r\n");
    if (length == 0 || length > LONGEST_HEADING_LINE)
        return;
    size_t used = strlen(heading);
    while (used + length + 2 > sizeof survey->index->heading) {
        size_t oldest = strcspn(heading, "\n") + 1;
        used -= oldest;
        memmove(heading, heading + oldest, used + 1);
    }
    memcpy(heading + used, text, length);
    memcpy(heading + used + length, "\n", 2);
}

static bool has_empty_corner(const struct sb_table_line *line)
{
    return line->leading_gaps == 1 || line->starts_with_a_tab;
}

/* pandas and R leave the header empty above the row names. R may leave that field out, but then it
 * quotes the names. */
static bool may_start_with_a_name(const struct survey *survey, const struct sb_table_line *line)
{
    bool has_a_cell_more = line->cells == sb_names_in(&survey->above) + 1;
    bool first_is_value = line->starts_with_a_number || line->starts_with_no_value;
    if (line->cells < 2 || has_empty_corner(line) ||
        line->numbers + line->missing - first_is_value < line->cells - 1)
        return false;
    bool are_all_named = line->cells == sb_names_in(&survey->above);
    if (line->quotes_only_the_first)
        return has_a_cell_more || (line->starts_with_a_number && !are_all_named);
    bool is_separated_alike =
        survey->above.leading_gaps > 0 ? line->by_commas || line->by_semicolons : line->by_tabs;
    return has_a_cell_more && has_empty_corner(&survey->above) && is_separated_alike;
}

static SB_NORETURN void refuse_mix(const struct survey *survey, const struct sb_table_line *line)
{
    REFUSE_LINE(survey, line, "%s",
                "mixes separators; write one row to a line, and numbers with a decimal point and "
                "without grouping");
}

/* Whether the row has no cell for one of the header's names. Tabs may only align the cells, so a
 * tab before the first name shows a column only if the row has as many tabs as the header. */
static bool lacks_a_named_cell(const struct survey *survey, const struct sb_table_line *row)
{
    const struct sb_table_line *header = &survey->header;
    char separator = sb_separator_of(row);
    bool is_as_wide = sb_fields_in(row) == sb_fields_in(header);
    if (separator == ' ' || separator != sb_separator_of(header) ||
        (survey->header_is_comment && !is_as_wide))
        return false;
    bool has_corner = has_empty_corner(header) && !has_empty_corner(row) &&
                      !survey->header_is_comment && (separator != '\t' || is_as_wide);
    return row->cells < sb_names_in(header) + has_corner;
}

static void check_empty_fields(const struct survey *survey, const struct sb_table_line *line,
                               const struct sb_table_line *first)
{
    bool is_as_wide = sb_fields_in(line) == sb_fields_in(first);
    if (is_as_wide && first->cells < line->cells && first->cells < sb_fields_in(first))
        REFUSE_LINE(survey, first, "%s", "has an empty field");
    if (line->has_gap || line->leading_gaps != first->leading_gaps ||
        (line->cells < sb_fields_in(line) &&
         (lacks_a_named_cell(survey, line) || (is_as_wide && line->cells < first->cells))))
        REFUSE_LINE(survey, line, "%s", "has an empty field");
}

static void check_row(const struct survey *survey, const struct sb_table_line *line)
{
    const struct sb_table_line *first = survey->index->rows > 0 ? &survey->first : line;
    const struct sb_stray_word *word = survey->may_name_rows ? &line->later_word : &line->word;
    if (word->is_there)
        REFUSE_LINE(survey, line, "'%s' is not a finite number; a comment starts with #",
                    word->text);
    check_empty_fields(survey, line, first);
    bool has_comma_number = *line->comma_number || survey->with_comma.cells > 0;
    if (line->by_commas + line->by_semicolons + (line->by_tabs || line->by_spaces) > 1 ||
        (survey->cells.has_decimal_commas && line->by_spaces) ||
        (has_comma_number && (survey->has_points || line->points > 0)))
        refuse_mix(survey, line);
    if (line->cells != first->cells)
        REFUSE_LINE(survey, line, "has %s, and line %" PRId64 " has %" PRId64 "%s",
                    sb_count_text(line->cells, "number").text, first->number, first->cells,
                    survey->splits_numbers && line->splits_numbers &&
                            (line->by_commas || first->by_commas)
                        ? "; if the commas are decimal commas, write points instead"
                        : "");
}

static bool underlines_words(const struct survey *survey, const struct sb_table_line *line)
{
    return survey->above.cells > 0 && survey->above.number == line->number - 1;
}

/* "-" and "--" are missing values, except right under words that are no longer than they are. */
static bool is_ruler(const struct survey *survey, const struct sb_table_line *line)
{
    return line->dashes == line->cells &&
           (line->missing < line->cells ||
            (underlines_words(survey, line) && line->characters >= survey->above.characters));
}

static void begin_rows(struct survey *survey, const struct sb_table_line *line)
{
    const struct sb_table_line *above = &survey->above;
    survey->may_name_rows = may_start_with_a_name(survey, line);
    /* A first row with a slip in it must not pass for a header. */
    if (above->cells == line->cells && !survey->may_name_rows &&
        (above->starts_with_a_number || above->typos == above->cells ||
         sb_is_one_empty_cell(above)))
        check_row(survey, above);
    if (above->cells >= line->cells && above->number == line->number - 1 &&
        (above->points > 0 || above->has_fraction_in_a_word ||
         (above->numbers >= line->cells && !above->counts_from_zero && survey->titles > 1)))
        survey->index->doubtful_title = above->number;
    /* Dashes may stand for missing values, unless they plainly underline a header. */
    const struct sb_table_line *dashes = &survey->dashes;
    if (dashes->cells == line->cells && dashes->number == line->number - 1 &&
        (!underlines_words(survey, dashes) || (dashes->cells == 1 && dashes->missing == 1)))
        survey->index->doubtful_title = dashes->number;
    if (lacks_a_named_cell(survey, line))
        survey->index->header_names = sb_names_in(&survey->header);
    survey->index->is_indented = has_empty_corner(line);
    survey->first = *line;
    survey->index->columns = line->cells;
    survey->index->counts_rows = line->first_value == 0 || line->first_value == 1;
    survey->first_cells_are_numbers = survey->first_cells_are_whole = true;
    survey->splits_numbers = true;
}

static void take_row(struct survey *survey, const struct sb_table_line *line)
{
    struct sb_table_index *index = survey->index;
    if (index->rows == 0)
        begin_rows(survey, line);
    check_row(survey, line);
    index->has_decimal_commas = survey->cells.has_decimal_commas;
    index->counts_rows &= line->first_value == survey->first.first_value + (double)index->rows;
    index->empty_row = survey->empty_line;
    survey->first_cells_are_numbers &= line->starts_with_a_number;
    survey->first_cells_are_whole &= line->first_value == floor(line->first_value);
    survey->splits_numbers &= line->splits_numbers;
    survey->pads_a_second_half |= line->pads_a_second_half;
    survey->by_commas |= line->by_commas;
    survey->has_points |= line->points > 0;
    survey->has_sure_decimal_comma |= line->has_sure_decimal_comma;
    survey->has_later_whole_number |= index->rows > 0 && line->whole_numbers > 0;
    if (*line->comma_number && survey->with_comma.cells == 0)
        survey->with_comma = *line;
    index->rows++;
}

/* pandas calls nameless columns 0, 1, 2. Only the next line shows that ",0,1,2" was a header. */
static bool follows_numbered_header(const struct survey *survey, const struct sb_table_line *line)
{
    const struct sb_table_line *first = &survey->first;
    return survey->index->rows == 1 && first->counts_from_zero && has_empty_corner(first) &&
           !has_empty_corner(line) && line->cells == first->cells + 1 &&
           line->starts_with_a_number && line->first_value == 0;
}

/* Under an empty corner, a row name such as "2020-01-01 12:00" reaches to the next separator.
 * `line` has been read from `start`, and is read again if it may be the first row with such a name.
 */
static struct sb_table_line allow_for_phrases(struct survey *survey, struct sb_text_place start,
                                              const struct sb_table_line *line)
{
    if (!has_empty_corner(&survey->above) || !line->word.is_there)
        return *line;
    survey->index->has_phrases = true;
    sb_lines_seek(&survey->cells.lines, start);
    struct sb_table_line row = read_line(survey);
    if (may_start_with_a_name(survey, &row) && sb_separator_of(&row) != ' ')
        return row;
    survey->index->has_phrases = false;
    sb_lines_seek(&survey->cells.lines, start);
    return read_line(survey);
}

static void take_title(struct survey *survey, const struct sb_table_line *line)
{
    /* A line of units has the fields of the header above it, and may leave some empty. */
    const struct sb_table_line *header = &survey->header;
    if (sb_fields_in(line) != sb_fields_in(header) || sb_names_in(line) >= sb_names_in(header) ||
        survey->header_is_comment) {
        survey->header = *line;
        survey->header_is_comment = false;
    }
    survey->above = *line;
    survey->titles++;
}

/* A comment with tabs may be the header. One with commas is more likely a sentence. */
static void take_comment(struct survey *survey)
{
    struct sb_lines *lines = &survey->cells.lines;
    if (survey->titles > 0 || *sb_look_ahead(lines) != '#')
        return;
    struct sb_text_place start = sb_lines_place(lines);
    lines->at++;
    struct sb_table_line comment = split_line(survey);
    sb_lines_seek(lines, start);
    if (comment.by_tabs && sb_separator_of(&comment) == '\t') {
        survey->header = comment;
        survey->header_is_comment = true;
    }
}

static void take_line(struct survey *survey)
{
    struct sb_lines *lines = &survey->cells.lines;
    struct sb_text_place start = sb_lines_place(lines);
    struct sb_table_line line = read_line(survey);
    if (follows_numbered_header(survey, &line)) {
        survey->header = survey->above = survey->first;
        survey->index->rows = 0;
        sb_lines_seek(lines, start);
        line = read_line(survey);
    }
    bool is_above = survey->index->rows == 0;
    if (is_above)
        line = allow_for_phrases(survey, start, &line);
    if (line.cells == 0) {
        if (is_above)
            take_comment(survey);
        else if (line.leading_gaps > 0 && !survey->empty_line)
            survey->empty_line = line.number;
    } else if (is_above && is_ruler(survey, &line)) {
        survey->dashes = line;
    } else if (is_above && !sb_resembles_a_row(&line) && !may_start_with_a_name(survey, &line)) {
        take_title(survey, &line);
        sb_lines_seek(lines, start);
    } else {
        take_row(survey, &line);
    }
    if (is_above)
        keep_heading(survey);
    sb_finish_line(lines);
}

static void check_comma_numbers(const struct survey *survey)
{
    const struct sb_table_line *line = &survey->with_comma;
    if (line->cells > 0 && !survey->has_sure_decimal_comma)
        REFUSE_LINE(survey, line,
                    "'%s' may have a decimal comma, or a comma between thousands; write numbers "
                    "with a decimal point and without grouping",
                    line->comma_number);
    /* MATLAB writes a matrix as 1,2;3,4. */
    if (survey->index->has_decimal_commas && survey->index->rows == 1 && line->by_semicolons &&
        survey->above.cells == 0)
        refuse_mix(survey, line);
}

/* 0,474 is two whole numbers, or one number with a decimal comma. */
static void check_split_numbers(const struct survey *survey)
{
    const struct sb_table_line *above = &survey->above;
    int64_t columns = survey->index->columns, names = sb_names_in(above);
    if (!survey->splits_numbers || columns % 2 || survey->may_name_rows ||
        (above->by_commas && names == columns))
        return;
    bool names_half =
        above->by_commas ? 2 * names == columns : columns == 2 && above->cells - above->units == 1;
    if (names_half || (columns == 2 && survey->pads_a_second_half))
        REFUSE_LINE(survey, &survey->first,
                    "the commas seem to be decimal commas, or to group thousands; write numbers "
                    "with a decimal point, or name all %" PRId64 " columns in a header with commas",
                    columns);
    survey->index->may_be_one_column = columns == 2;
}

static void conclude(const struct survey *survey)
{
    struct sb_table_index *index = survey->index;
    if (index->rows == 0 && survey->above.starts_with_a_number)
        check_row(survey, &survey->above);
    if (index->rows == 0)
        sb_refuse(
            "%s: is in no binary format that splitbox reads, and as text has no rows of numbers",
            survey->path);
    check_comma_numbers(survey);
    check_split_numbers(survey);

    /* An index of fractions, such as times or wavenumbers, is data. */
    if (survey->may_name_rows && !survey->first_cells_are_numbers)
        index->row_names = SB_ROW_WORDS;
    else if (survey->may_name_rows && survey->first_cells_are_whole)
        index->row_names = SB_ROW_NUMBERS;
    index->may_number_its_rows = !index->row_names && index->counts_rows && index->rows > 1 &&
                                 survey->above.cells > 0 &&
                                 sb_names_in(&survey->above) == index->columns - 1;
    index->may_number_its_columns =
        survey->above.cells == 0 && survey->first.counts_from_zero && index->rows > 1 &&
        (!survey->has_later_whole_number || (index->columns > 2 && !survey->first.by_spaces));
    index->bytes = index_bytes(sb_ceil_div(index->rows * index->columns, SB_CELLS_FOR_A_MARK));
}

struct sb_table_index *sb_survey_table(const char *path)
{
    struct survey survey = {path, {sb_lines_open(path)}, sb_allocate(index_bytes(0))};
    while (sb_begin_line(&survey.cells.lines))
        take_line(&survey);
    sb_cells_close(&survey.cells);
    conclude(&survey);
    return survey.index;
}
