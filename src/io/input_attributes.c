#include "src/io/input_attributes.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "kernels/base/device.h"
#include "src/io/input_state.h"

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
