#include "src/io/input.h"

#include <stdlib.h>

#include "src/base/allocation.h"
#include "src/base/error.h"
#include "src/io/base/geometry_attributes.h"
#include "src/io/input_state.h"
#include "src/io/tables/table.h"

struct sb_input *sb_input_open(const char *location, const char *slices, int channel,
                               const struct sb_index *index, int64_t host_bytes)
{
    struct sb_array_file *file = sb_open_array_file(location, channel, index);
    int64_t size = sb_shape_size(&file->shape);
    if (size == 0)
        sb_refuse("%s: is empty: its shape is %s", file->name, sb_shape_text(&file->shape).text);
    if (size > SB_MAX_ELEMENTS)
        sb_refuse("%s: is %s, and the limit is 2^48 elements", file->name,
                  sb_shape_text(&file->shape).text);

    struct sb_input *input = sb_allocate(sizeof *input);
    input->file = file;
    input->geometry_warning = sb_read_geometry(file);
    input->window = sb_allocate(sizeof *input->window);
    if (file->table)
        sb_prepare_selection(file->table, slices);
    input->selection = sb_select(slices, &file->shape, file->name);
    struct sb_subarray stored = sb_ascending(input->selection.region);
    const char *gap = sb_find_gap(index, &stored);
    if (gap)
        sb_refuse("%s", gap);
    input->uncropped = input->selection.region;
    for (int axis = 0; axis < file->shape.axes; axis++)
        input->order[axis] = axis;
    input->shape = sb_selected_shape(&input->selection);
    input->element_bytes = sb_elements[file->element].bytes;
    input->host_bytes = host_bytes;
    sb_choose_decoders(input);
    return input;
}

void sb_input_close(struct sb_input *input)
{
    input->file->close(input->file);
    free(input->window->elements);
    free(input->window->unordered);
    free(input->window);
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

int sb_input_channels(const struct sb_input *input)
{
    return input->file->channels;
}

int sb_input_series(const struct sb_input *input)
{
    return input->file->series;
}

static struct sb_slice selected_frames(const struct sb_input *input)
{
    return input->frames.count ? input->frames : sb_slice_of(&input->selection.region, 0);
}

int64_t sb_input_named_frames(const struct sb_input *input)
{
    return input->file->frame_names ? selected_frames(input).count : 0;
}

const char *sb_input_frame_name(const struct sb_input *input, int64_t frame)
{
    return input->file->frame_names[sb_slice_at(selected_frames(input), frame)];
}

bool sb_input_is_folder(const struct sb_input *input)
{
    return input->file->frame_names && !input->selection.dropped[0];
}
