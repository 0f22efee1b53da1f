#include "src/io/input_table.h"

#include <inttypes.h>

#include "src/io/input_state.h"
#include "src/io/tables/table.h"

struct sb_text sb_input_row_text(const struct sb_input *input, int64_t row)
{
    struct sb_text text = {""};
    struct sb_table *table = input->file->table;
    sb_append(&text, table ? "line %" PRId64 : "row %" PRId64,
              table ? sb_line_of_row(table, row) : row);
    return text;
}

void sb_input_choose_columns(struct sb_input *input, const struct sb_wanted_column *wanted)
{
    struct sb_array_file *file = input->file;
    if (!file->table)
        return;
    sb_choose_columns(file->table, wanted);
    input->selection = sb_select(NULL, &file->shape, file->name);
    input->uncropped = input->selection.region;
    input->shape = file->shape;
}

struct sb_text sb_input_sort_columns(struct sb_input *input, const struct sb_wanted_column *wanted)
{
    struct sb_table *table = input->file->table;
    if (!table)
        return (struct sb_text){""};
    struct sb_subarray *region = &input->selection.region;
    struct sb_column_choice choice = {(int)region->count[1]};
    for (int i = 0; i < choice.count; i++)
        choice.columns[i] = table->first_column + region->start[1] + i * region->step[1];
    sb_sort_by_header(table->file.name, table->index, wanted, &choice);
    table->choice = choice;
    table->file.shape.length[1] = choice.count;
    region->start[1] = 0;
    region->step[1] = 1;
    input->uncropped = *region;
    return choice.warnings;
}

const char *sb_input_column_label(const struct sb_input *input, int column)
{
    return input->file->table ? input->file->table->choice.labels[column] : "";
}

struct sb_fields sb_input_header_names(const struct sb_input *input)
{
    const struct sb_table *table = input->file->table;
    return table ? sb_header_names(table->index, input->file->shape.length[1])
                 : (struct sb_fields){0};
}

struct sb_text sb_input_table_warnings(const struct sb_input *input)
{
    return input->file->table ? sb_table_warnings(input->file->table) : (struct sb_text){""};
}
