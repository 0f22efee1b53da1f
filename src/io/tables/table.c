#include "src/io/tables/table.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "src/base/allocation.h"
#include "src/io/base/raw.h"
#include "src/io/base/selection.h"
#include "src/io/tables/format.h"

static bool recognises(const struct sb_file_start *start)
{
    return memchr(start->bytes, '\0', start->count) == NULL;
}

static const char *next_text(struct sb_table *table)
{
    struct sb_cell cell;
    table->cells.is_at_a_phrase =
        table->index->has_phrases && table->next_cell % table->index->columns == 0;
    /* The survey has let "" pass only before a row's first cell. */
    while (!sb_next_cell(&table->cells, &cell) || !*cell.text) {
        if (cell.is_quoted)
            continue;
        sb_finish_line(&table->cells.lines);
        if (!sb_begin_line(&table->cells.lines))
            sb_refuse_changed(table->file.name);
    }
    table->next_cell++;
    return cell.text;
}

/* This is quick if the cell lies a little after the one that was read last. */
static const char *text_at(struct sb_table *table, int64_t row, int64_t column)
{
    int64_t cell = row * table->index->columns + column, mark = cell / SB_CELLS_FOR_A_MARK;
    if (table->next_cell > cell || table->next_cell < mark * SB_CELLS_FOR_A_MARK) {
        sb_lines_seek(&table->cells.lines, table->index->marks[mark]);
        table->next_cell = mark * SB_CELLS_FOR_A_MARK;
    }
    while (table->next_cell < cell)
        next_text(table);
    return next_text(table);
}

static double value_at(struct sb_table *table, int64_t row, int64_t column)
{
    double value = 0;
    if (!sb_parse_cell(text_at(table, row, column), &value))
        sb_refuse_changed(table->file.name);
    return value;
}

/* Reads the chosen columns of a row in the order in which the file has them. */
static void read_chosen(struct sb_table *table, int64_t row, double *values)
{
    for (int64_t column = 0; column < table->index->columns; column++) {
        for (int i = 0; i < table->choice.count; i++) {
            if (table->choice.columns[i] == column)
                values[i] = value_at(table, row, column);
        }
    }
}

static void read_region(struct sb_array_file *file, const struct sb_subarray *region,
                        void *elements)
{
    struct sb_table *table = file->table;
    double *to = elements, chosen[SB_MOST_WANTED_COLUMNS] = {0};
    for (int64_t i = 0; i < region->count[0]; i++) {
        int64_t row = region->start[0] + i * region->step[0];
        if (table->choice.count)
            read_chosen(table, row, chosen);
        for (int64_t j = 0; j < region->count[1]; j++) {
            int64_t column = region->start[1] + j * region->step[1];
            *to++ = table->choice.count ? chosen[column]
                                        : value_at(table, row, table->first_column + column);
        }
    }
}

int64_t sb_line_of_row(struct sb_table *table, int64_t row)
{
    text_at(table, row, 0);
    return table->cells.lines.number;
}

void sb_prepare_selection(struct sb_table *table, const char *slices)
{
    if (table->index->row_names != SB_ROW_NUMBERS)
        return;
    const struct sb_shape whole = {2, {table->index->rows, table->index->columns}};
    if (sb_select(slices, &whole, table->file.name).region.count[1] < whole.length[1]) {
        table->file.shape = whole;
        table->first_column = 0;
    }
}

void sb_choose_columns(struct sb_table *table, const struct sb_wanted_column *wanted)
{
    table->choice = sb_read_header(table->file.name, table->index, wanted);
    if (table->choice.count)
        table->file.shape.length[1] = table->choice.count;
}

struct sb_text sb_table_warnings(const struct sb_table *table)
{
    const struct sb_table_index *index = table->index;
    bool is_chosen = table->choice.count > 0;
    struct sb_text text = table->choice.warnings;
    if (index->row_names == SB_ROW_NUMBERS && table->first_column == 0)
        sb_append(&text,
                  "its first column holds row numbers, and --select counts it as column 0\n");
    else if (index->row_names == SB_ROW_NUMBERS && !index->counts_rows && !is_chosen)
        sb_append(&text, "its first column has no name, and is left out as row numbers; if it is "
                         "data, name it in the header\n");
    if (index->may_number_its_rows && !is_chosen)
        sb_append(&text, "its first column counts the rows and seems to have no name, but is read "
                         "as data; if it is row numbers, remove it\n");
    if (index->may_be_one_column && !is_chosen)
        sb_append(&text, "is read as two columns; if its commas are decimal commas, write points "
                         "instead, and if not, add a header such as 'a,b'\n");
    if (index->may_number_its_columns)
        sb_append(&text,
                  "its first row counts from 0, as a header from pandas does, and is read as "
                  "data; if it is a header, put # before it\n");
    if (index->doubtful_title)
        sb_append(&text,
                  "line %" PRId64 " is left out as a title, though it may be a row; if it is a "
                  "title, put # before it\n",
                  index->doubtful_title);
    if (index->header_names)
        sb_append(&text,
                  "its header has %" PRId64 " names, and its rows have fewer numbers; check that "
                  "no column is missing\n",
                  index->header_names);
    if (index->empty_row)
        sb_append(&text, "rows of empty fields are left out, the first in line %" PRId64 "\n",
                  index->empty_row);
    return text;
}

static void close_file(struct sb_array_file *file)
{
    struct sb_table *table = file->table;
    sb_cells_close(&table->cells);
    free(file->name);
    free(table);
}

static void index_file(struct sb_location location, struct sb_index *index)
{
    struct sb_table_index *survey = sb_survey_table(location.path);
    sb_pack(&index->parts[SB_LAYOUT], survey, survey->bytes);
    free(survey);
}

static struct sb_array_file *open_file(struct sb_location location)
{
    struct sb_cursor layout = sb_cursor_of(&location.index->parts[SB_LAYOUT]);
    const struct sb_table_index *index = sb_unpack(&layout, sizeof *index);
    struct sb_table *table = sb_allocate(sizeof *table);
    *table = (struct sb_table){
        .index = index,
        .cells = {sb_lines_open(location.path), .has_decimal_commas = index->has_decimal_commas},
        .next_cell = -1,
        .first_column = index->row_names != SB_NO_ROW_NAMES,
    };
    table->file = (struct sb_array_file){
        .name = sb_format("%s", location.path),
        .shape = {2, {index->rows, index->columns - table->first_column}},
        .element = SB_FLOAT64,
        .table = table,
        .any_thread = true,
        .read = read_region,
        .close = close_file,
    };
    return &table->file;
}

static void describe(struct sb_location location, FILE *out)
{
    struct sb_index whole = {0};
    index_file(location, &whole);
    location.index = &whole;
    struct sb_array_file *file = open_file(location);
    const struct sb_table_index *index = file->table->index;
    fprintf(out, "%s: text table, %s float64, from line %" PRId64 "%s%s\n", file->name,
            sb_shape_text(&file->shape).text, index->marks[0].line,
            index->row_names ? ", without its row names" : "",
            index->has_decimal_commas ? ", with decimal commas" : "");
    struct sb_text warnings = sb_table_warnings(file->table);
    for (char *rest = warnings.text; rest && *rest;)
        fprintf(out, "  warning: %s\n", strsep(&rest, "\n"));
    close_file(file);
    sb_free_index(&whole);
}

const struct sb_format sb_table_format = {recognises, open_file, describe, NULL, index_file};
