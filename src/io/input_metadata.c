/* What an input's file says of its elements: attributes, and the header and lines of a table. */
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "kernels/base/device.h"
#include "src/io/input_state.h"
#include "src/io/tables/table.h"

char *sb_input_attribute(const struct sb_input *input, const char *name)
{
    return input->file->attribute ? input->file->attribute(input->file, name) : NULL;
}

bool sb_input_says(const struct sb_input *input, const char *name, const char *text)
{
    char *found = sb_input_attribute(input, name);
    bool says = found && (!text || strcmp(found, text) == 0);
    free(found);
    return says;
}

double sb_input_real(const struct sb_input *input, const char *name)
{
    char *text = sb_input_attribute(input, name), *end = text;
    double value = text ? strtod(text, &end) : NAN;
    bool is_number = end != text && !*end;
    free(text);
    return is_number ? value : NAN;
}

int sb_input_reals(const struct sb_input *input, const char *name, double *values, int most)
{
    char *list = sb_input_attribute(input, name), *rest = list;
    int count = 0;
    bool is_list = true;
    for (char *item; is_list && (item = strsep(&rest, ","));) {
        char *end = item;
        double number = strtod(item, &end);
        is_list = end != item && !*end && count < most;
        if (is_list)
            values[count++] = number;
    }
    free(list);
    return is_list ? count : 0;
}

int sb_input_selected_reals(const struct sb_input *input, const char *name, double *values,
                            int most)
{
    const struct sb_shape *shape = &input->file->shape;
    const struct sb_subarray *region = &input->selection.region;
    if (shape->axes != SB_MAX_DIMS + 1 || region->count[0] > most)
        return 0;
    char *list = sb_input_attribute(input, name), *rest = list;
    int64_t count = 0, found = 0;
    for (char *item; (item = strsep(&rest, ",")); count++) {
        char *end = item;
        double number = strtod(item, &end);
        int64_t offset = count - region->start[0], place = offset / region->step[0];
        if (offset % region->step[0] == 0 && place >= 0 && place < region->count[0] &&
            end != item && !*end) {
            values[place] = number;
            found++;
        }
    }
    free(list);
    return count == shape->length[0] && found == region->count[0] ? (int)found : 0;
}

double sb_input_selected_real(const struct sb_input *input, const char *name)
{
    double value = sb_input_real(input, name);
    return !isnan(value) || sb_input_selected_reals(input, name, &value, 1) ? value : NAN;
}

double sb_input_positive(const struct sb_input *input, const char *name)
{
    double value = sb_input_real(input, name);
    return value > 0 && isfinite(value) ? value : 0;
}

double sb_input_item_cell_size(const struct sb_input *input, int dims)
{
    const struct sb_shape *shape = &input->file->shape;
    const struct sb_subarray *region = &input->selection.region;
    int first = (int)sb_max(0, shape->axes - SB_MAX_DIMS);
    double cell = sb_input_positive(input, "box_len") / (double)sb_max(1, shape->length[first]);
    int64_t step = 0;
    for (int axis = shape->axes - 1; cell > 0 && axis >= first && dims > 0; axis--) {
        dims -= !input->selection.dropped[axis];
        if (region->count[axis] > 1 && step && step != llabs(region->step[axis]))
            return -1;
        if (region->count[axis] > 1)
            step = llabs(region->step[axis]);
    }
    return cell * (double)sb_max(1, step);
}

double sb_input_cell_size(const struct sb_input *input)
{
    return sb_input_item_cell_size(input, SB_MAX_DIMS);
}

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
