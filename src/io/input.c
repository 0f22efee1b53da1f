#include "src/io/input.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "kernels/device.h"
#include "src/io/array_file.h"
#include "src/io/reorder.h"
#include "src/io/selection.h"

#define SMALLEST_WINDOW (4 * SB_MIB)
#define LARGEST_WINDOW SB_GIB
/* A Fortran-ordered file is read in runs this long, if the window allows. */
#define FORTRAN_RUN_BYTES (16 * SB_KIB)

struct sb_input {
    struct sb_array_file *file;
    struct sb_selection selection;
    struct sb_shape shape;
    int64_t element_bytes, host_bytes;

    /* Elements that have been read ahead, in C order but of the file's type. */
    char *window, *unordered;
    int64_t room;
    struct sb_range windowed;
};

struct sb_input *sb_input_open(const char *location, const char *slices, int channel,
                               int64_t host_bytes)
{
    struct sb_array_file *file = sb_open_array_file(location, channel);
    int64_t size = sb_shape_size(&file->shape);
    if (size == 0)
        sb_refuse("%s: is empty: its shape is %s", file->name, sb_shape_text(&file->shape).text);
    if (size > SB_MAX_ELEMENTS)
        sb_refuse("%s: is %s, and the limit is 2^48 elements", file->name,
                  sb_shape_text(&file->shape).text);

    struct sb_input *input = sb_allocate(sizeof *input);
    input->file = file;
    input->selection = sb_select(slices, &file->shape, file->name);
    input->shape = sb_selected_shape(&input->selection);
    input->element_bytes = sb_elements[file->element].bytes;
    input->host_bytes = host_bytes;
    return input;
}

void sb_input_close(struct sb_input *input)
{
    input->file->close(input->file);
    free(input->window);
    free(input->unordered);
    free(input);
}

const char *sb_input_name(const struct sb_input *input)
{
    return input->file->name;
}

const struct sb_shape *sb_input_shape(const struct sb_input *input)
{
    return &input->shape;
}

enum sb_element sb_input_element(const struct sb_input *input)
{
    return input->file->element;
}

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

double sb_input_positive(const struct sb_input *input, const char *name)
{
    char *text = sb_input_attribute(input, name), *end = NULL;
    if (!text)
        return 0;
    double value = strtod(text, &end);
    bool is_positive = !*end && value > 0 && isfinite(value);
    free(text);
    return is_positive ? value : 0;
}

double sb_input_cell_size(const struct sb_input *input)
{
    const struct sb_shape *shape = &input->file->shape;
    const struct sb_region *region = &input->selection.region;
    int first = (int)sb_max(0, shape->axes - SB_MAX_DIMS);
    double cell = sb_input_positive(input, "box_len") / (double)sb_max(1, shape->length[first]);
    int64_t step = 0;
    for (int axis = first; cell > 0 && axis < shape->axes; axis++) {
        if (region->count[axis] > 1 && step && step != llabs(region->step[axis]))
            return -1;
        if (region->count[axis] > 1)
            step = llabs(region->step[axis]);
    }
    return cell * (double)sb_max(1, step);
}

struct sb_text sb_input_row_text(const struct sb_input *input, int64_t row)
{
    struct sb_text text = {""};
    const int *lines = input->file->lines;
    sb_append(&text, lines ? "line %" PRId64 : "row %" PRId64, lines ? lines[row] : row);
    return text;
}

int sb_input_axes_kept(const struct sb_input *input, int axes)
{
    int kept = 0;
    for (int axis = input->file->shape.axes - 1; axis >= 0 && axes > 0; axis--, axes--)
        kept += !input->selection.dropped[axis];
    return kept;
}

bool sb_input_has_whole_rows(const struct sb_input *input)
{
    int last = input->file->shape.axes - 1;
    return last >= 0 && !input->selection.dropped[last] &&
           input->selection.region.count[last] == input->file->shape.length[last];
}

void sb_input_crop_rows(struct sb_input *input, int64_t length)
{
    int last = input->file->shape.axes - 1;
    while (input->selection.dropped[last])
        last--;
    input->selection.region.count[last] = sb_min(length, input->selection.region.count[last]);
    input->shape = sb_selected_shape(&input->selection);
}

static bool needs_reordering(const struct sb_input *input)
{
    bool reversed = false;
    for (int axis = 0; axis < input->selection.region.axes; axis++)
        reversed |= input->selection.region.step[axis] < 0;
    return reversed || input->file->fortran_order;
}

/* Reading fewer consecutive elements than this at a time would visit parts of the file again and
 * again: one layer of chunks, or enough leading indices of a Fortran array to make a run. */
static int64_t grain(const struct sb_input *input)
{
    const struct sb_region *region = &input->selection.region;
    for (int axis = 0; axis < region->axes; axis++) {
        int64_t together = input->file->fortran_order ? FORTRAN_RUN_BYTES / input->element_bytes
                                                      : input->file->chunk[axis];
        together = sb_min(sb_ceil_div(together, llabs(region->step[axis])), region->count[axis]);
        if (together > 1)
            return together * sb_product(region->count + axis + 1, region->axes - axis - 1);
    }
    return 1;
}

static int64_t window_elements(const struct sb_input *input)
{
    int64_t limit = sb_min(LARGEST_WINDOW, input->host_bytes / 8) / input->element_bytes;
    return sb_clamp(sb_max(grain(input), SMALLEST_WINDOW / input->element_bytes), 1, limit);
}

int64_t sb_input_buffer_bytes(const struct sb_input *input, int ranks)
{
    int64_t share = sb_ceil_div(sb_shape_size(&input->shape), ranks);
    int64_t windows = needs_reordering(input) ? 2 : 1;
    int64_t chunk = sb_product(input->file->chunk, input->file->shape.axes);
    return (windows * sb_min(window_elements(input), share) + chunk) * input->element_bytes;
}

/* The region of the file that holds the longest leading part of `elements`. */
static struct sb_region region_in_file(const struct sb_input *input, struct sb_range elements)
{
    const struct sb_region *selected = &input->selection.region;
    struct sb_shape undropped = {.axes = selected->axes};
    for (int axis = 0; axis < selected->axes; axis++)
        undropped.length[axis] = selected->count[axis];

    struct sb_region region = sb_leading_region(&undropped, elements);
    for (int axis = 0; axis < region.axes; axis++) {
        region.start[axis] = selected->start[axis] + region.start[axis] * selected->step[axis];
        region.step[axis] = selected->step[axis];
    }
    return region;
}

static struct sb_region ascending(struct sb_region region)
{
    for (int axis = 0; axis < region.axes; axis++) {
        if (region.step[axis] < 0) {
            region.start[axis] += (region.count[axis] - 1) * region.step[axis];
            region.step[axis] = -region.step[axis];
        }
    }
    return region;
}

static void read_elements(struct sb_input *input, struct sb_range elements, char *to)
{
    struct sb_array_file *file = input->file;
    while (elements.count > 0) {
        struct sb_region region = region_in_file(input, elements), stored = ascending(region);
        file->read(file, &stored, input->unordered ? input->unordered : to);
        if (input->unordered)
            sb_reorder(&region, file->fortran_order, input->element_bytes, input->unordered, to);

        int64_t count = sb_region_size(&region);
        elements = (struct sb_range){elements.first + count, elements.count - count};
        to += count * input->element_bytes;
    }
}

static void move_window(struct sb_input *input, int64_t first, int64_t horizon)
{
    int64_t end = first + window_elements(input);
    if (end - end % grain(input) > first)
        end -= end % grain(input);
    input->windowed = (struct sb_range){first, sb_min(end, horizon) - first};

    if (input->windowed.count > input->room) {
        input->room = input->windowed.count;
        input->window = sb_reallocate(input->window, input->room * input->element_bytes);
        if (needs_reordering(input))
            input->unordered = sb_reallocate(input->unordered, input->room * input->element_bytes);
    }
    read_elements(input, input->windowed, input->window);
}

void sb_input_read(struct sb_input *input, struct sb_range elements, int64_t horizon,
                   struct sb_number number, void *numbers)
{
    enum sb_element element = input->file->element;
    if (element == sb_element_of(number) && grain(input) == 1 && !needs_reordering(input)) {
        read_elements(input, elements, numbers);
        return;
    }
    for (int64_t done = 0; done < elements.count;) {
        int64_t first = elements.first + done;
        if (first < input->windowed.first || first >= input->windowed.first + input->windowed.count)
            move_window(input, first, horizon);
        int64_t skipped = first - input->windowed.first;
        int64_t count = sb_min(elements.count - done, input->windowed.count - skipped);
        sb_convert(element, input->window + skipped * input->element_bytes, number,
                   (char *)numbers + done * sb_number_bytes(number), count);
        done += count;
    }
}

void sb_input_refuse_element(struct sb_input *input, int64_t index)
{
    double value[2] = {0};
    struct sb_range one = {index, 1};
    sb_input_read(input, one, index + 1, (struct sb_number){SB_DOUBLE, true}, value);

    /* The position in the file, whatever was selected. */
    const struct sb_array_file *file = input->file;
    struct sb_region region = region_in_file(input, one);
    int64_t flat = 0;
    for (int axis = 0; axis < region.axes; axis++)
        flat = flat * file->shape.length[axis] + region.start[axis];
    struct sb_text position = sb_position_text(&file->shape, flat);

    if (isfinite(value[0]) && isfinite(value[1]))
        sb_refuse("%s: the value at %s is too large for single precision; use --precision double",
                  file->name, position.text);
    sb_refuse("%s: has %s at %s, which would spoil the whole result", file->name,
              isnan(value[0]) || isnan(value[1]) ? "a NaN" : "an infinity", position.text);
}
