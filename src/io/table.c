/* Tables of numbers in text, as arrays of [rows, columns].
 *
 * Blanks, tabs, commas or semicolons separate the numbers. Comments, empty lines and lines above
 * the numbers are passed over; whatever could be read in two ways is refused with its line. */
#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "kernels/base/text.h"
#include "src/io/raw.h"

#define LARGEST_TABLE (64 * SB_MIB)

static const char BLANKS[] = " \t", SEPARATORS[] = " \t,;", BYTE_ORDER_MARK[] = "\xef\xbb\xbf";

struct table {
    struct sb_array_file file;
    int leading_gaps; /* Empty columns before the first. */
    double *values;
    int64_t count, room; /* Values and lines have the same room. */
};

/* What a line holds. The numbers have been appended to the table. */
struct line {
    int number;
    int64_t fields, numbers, near_numbers; /* The last are no numbers, but for a slip. */
    bool starts_with_a_number, has_letters;
    int leading_gaps;
    bool has_gap, by_commas, by_semicolons, by_blanks;
    const char *word; /* The first field that is no number. */
    int word_length;
};

static bool recognises(const struct sb_file_start *start)
{
    return memchr(start->bytes, '\0', start->count) == NULL;
}

/* Spreadsheets put numbers in quotes, and Fortran writes 1.5D+03. */
static bool parse_number(const char *field, size_t length, double *value)
{
    if (length >= 2 && field[0] == '"' && field[length - 1] == '"') {
        field++;
        length -= 2;
    }
    char text[64] = "", *end = NULL;
    if (length == 0 || length >= sizeof text || strspn(field, "0123456789+-.eEdD") < length)
        return false;
    for (size_t i = 0; i < length; i++)
        text[i] = (char)(field[i] == 'd' || field[i] == 'D' ? 'e' : field[i]);
    *value = strtod(text, &end);
    return *end == '\0' && isfinite(*value);
}

/* Notes a field that is no number. With digits and a letter at most, it may be a mistyped one. */
static void note_word(struct line *line, const char *field, size_t length)
{
    int letters = 0, digits = 0;
    for (size_t i = 0; i < length; i++) {
        letters += isalpha((unsigned char)field[i]) != 0;
        digits += isdigit((unsigned char)field[i]) != 0;
    }
    char *end = NULL;
    bool is_not_finite = !isfinite(strtod(field, &end)) && end == field + length;
    line->near_numbers += is_not_finite || (digits > 0 && letters <= 1) || field[0] == '#';
    line->has_letters |= letters > 0;
    if (!line->word) {
        line->word = field;
        line->word_length = (int)sb_min((int64_t)length, 40);
    }
}

/* Whether a line with words in it is more likely a faulty row than a title or a header. */
static bool resembles_a_row(const struct line *line)
{
    bool has_no_real_word = line->numbers + line->near_numbers == line->fields;
    return 2 * line->numbers > line->fields ||
           (has_no_real_word && line->fields > 1 && (line->numbers > 0 || !line->has_letters));
}

static void append(struct table *table, double value)
{
    if (table->count == table->room) {
        table->room = sb_max(1024, 2 * table->room);
        table->values = sb_reallocate(table->values, table->room * (int64_t)sizeof(double));
        table->file.lines = sb_reallocate(table->file.lines, table->room * (int64_t)sizeof(int));
    }
    table->values[table->count++] = value;
}

static int count_of(char wanted, const char *text, size_t length)
{
    int count = 0;
    for (size_t i = 0; i < length; i++)
        count += text[i] == wanted;
    return count;
}

static void note_separator(struct line *line, const char *separator, size_t length)
{
    int commas = count_of(',', separator, length), semicolons = count_of(';', separator, length);
    line->has_gap |= commas + semicolons > 1;
    line->by_commas |= commas > 0;
    line->by_semicolons |= semicolons > 0;
    line->by_blanks |= commas + semicolons == 0;
}

static struct line split_line(struct table *table, const char *text, int number)
{
    struct line line = {.number = number};
    size_t margin = strspn(text, SEPARATORS);
    line.leading_gaps = count_of(',', text, margin) + count_of(';', text, margin);
    for (const char *at = text + margin; *at; line.fields++) {
        size_t length = strcspn(at, SEPARATORS);
        double value = 0;
        if (parse_number(at, length, &value)) {
            append(table, value);
            line.numbers++;
            line.starts_with_a_number |= line.fields == 0;
        } else {
            note_word(&line, at, length);
        }

        size_t separator = strspn(at + length, SEPARATORS);
        if (at[length + separator])
            note_separator(&line, at + length, separator);
        at += length + separator;
    }
    return line;
}

static void check_row(const struct table *table, const struct line *line)
{
    const struct sb_array_file *file = &table->file;
    if (line->word)
        sb_refuse("%s, line %d: '%.*s' is not a finite number; a comment starts with #", file->name,
                  line->number, line->word_length, line->word);
    if (line->has_gap || (file->shape.length[0] > 0 && line->leading_gaps != table->leading_gaps))
        sb_refuse("%s, line %d: has an empty field", file->name, line->number);
    if (line->by_commas + line->by_semicolons + line->by_blanks > 1)
        sb_refuse("%s, line %d: mixes separators; write one row to a line, and numbers with a "
                  "decimal point and without grouping",
                  file->name, line->number);
    if (file->shape.length[0] > 0 && line->fields != file->shape.length[1])
        sb_refuse("%s, line %d: has %s, and line %d has %d", file->name, line->number,
                  sb_count_text(line->fields, "number").text, file->lines[0],
                  (int)file->shape.length[1]);
}

/* A spreadsheet's error values are not comments. */
static void cut_comment(char *line)
{
    static const char *const errors[] = {"#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!"};
    char *comment = line + strcspn(line, "#");
    for (int i = 0; i < SB_LENGTH(errors); i++) {
        if (strncmp(comment, errors[i], strlen(errors[i])) == 0)
            return;
    }
    *comment = '\0';
}

static void parse(struct table *table, char *text)
{
    int64_t *rows = &table->file.shape.length[0], *columns = &table->file.shape.length[1];
    struct line above = {0};
    if (strncmp(text, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)) == 0)
        text += strlen(BYTE_ORDER_MARK);

    for (int number = 1; *text; number++) {
        char *start = text + strspn(text, BLANKS), *end = text + strcspn(text, "\r\n");
        text = end + (end[0] == '\r' && end[1] == '\n') + (end[0] != '\0');
        *end = '\0';
        cut_comment(start);
        char *whole = *rows == 0 ? sb_format("%s", start) : NULL;
        struct line line = split_line(table, start, number);
        if (whole && line.word) {
            free(table->file.header);
            table->file.header = whole;
        } else {
            free(whole);
        }
        if (line.fields == 0)
            continue;
        if (line.word && *rows == 0 && !resembles_a_row(&line)) {
            above = line;
            table->count = 0;
            continue;
        }
        /* A first row with a slip in it must not pass for a header. */
        if (*rows == 0 && above.starts_with_a_number && above.fields == line.fields)
            check_row(table, &above);
        check_row(table, &line);
        table->file.lines[(*rows)++] = number;
        *columns = line.fields;
        table->leading_gaps = line.leading_gaps;
    }
    if (*rows == 0 && above.starts_with_a_number)
        check_row(table, &above);
    if (*rows == 0)
        sb_refuse(
            "%s: is in no binary format that splitbox reads, and as text has no rows of numbers",
            table->file.name);
}

/* To be freed. */
static char *read_text(const char *path)
{
    struct sb_raw_file file = sb_raw_open(path);
    if (file.size > LARGEST_TABLE)
        sb_refuse("%s: is in no binary format that splitbox reads, and the limit for a text table "
                  "is 64 MiB",
                  path);
    char *text = sb_allocate(file.size + 1);
    sb_raw_read_bytes(&file, (struct sb_range){0, file.size}, text);
    if ((int64_t)strlen(text) != file.size)
        sb_refuse("%s: is not text: it has a NUL character", path);
    sb_raw_close(&file);
    return text;
}

static void read_region(struct sb_array_file *file, const struct sb_region *region, void *elements)
{
    const double *values = ((struct table *)file)->values;
    double *to = elements;
    for (int64_t i = 0; i < region->count[0]; i++) {
        const double *row =
            values + (region->start[0] + i * region->step[0]) * file->shape.length[1];
        for (int64_t j = 0; j < region->count[1]; j++)
            *to++ = row[region->start[1] + j * region->step[1]];
    }
}

static void close_file(struct sb_array_file *file)
{
    free(((struct table *)file)->values);
    free(file->lines);
    free(file->header);
    free(file->name);
    free(file);
}

static struct sb_array_file *open_file(struct sb_location location)
{
    struct table *table = sb_allocate(sizeof *table);
    table->file = (struct sb_array_file){
        .name = sb_format("%s", location.path),
        .shape.axes = 2,
        .element = SB_FLOAT64,
        .any_thread = true,
        .read = read_region,
        .close = close_file,
    };
    char *text = read_text(location.path);
    parse(table, text);
    free(text);
    return &table->file;
}

static void describe(struct sb_location location, FILE *out)
{
    struct sb_array_file *file = open_file(location);
    fprintf(out, "%s: text table, %s float64, from line %d\n", file->name,
            sb_shape_text(&file->shape).text, file->lines[0]);
    close_file(file);
}

const struct sb_format sb_table_format = {recognises, open_file, describe};
