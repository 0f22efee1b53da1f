#include "src/io/input_selection.h"

#include <string.h>

#include "src/io/input_geometry.h"
#include "src/io/input_state.h"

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

bool sb_input_has_all_of(const struct sb_input *input, int axes)
{
    const struct sb_shape *shape = &input->file->shape;
    bool has_all = true;
    for (int axis = (int)sb_max(0, shape->axes - axes); axis < shape->axes; axis++)
        has_all &= !input->selection.dropped[axis] && input->uncropped.step[axis] == 1 &&
                   input->uncropped.count[axis] == shape->length[axis];
    return has_all;
}

/* Where in `order` an axis of the shape stands. */
static int place_of(const struct sb_input *input, int axis)
{
    int place = 0;
    for (; axis > 0 || input->selection.dropped[input->order[place]]; place++)
        axis -= !input->selection.dropped[input->order[place]];
    return place;
}

void sb_input_crop(struct sb_input *input, int axis, struct sb_range part)
{
    int in_file = input->order[place_of(input, axis)];
    struct sb_subarray *region = &input->selection.region;
    region->start[in_file] = input->uncropped.start[in_file] + part.first * region->step[in_file];
    region->count[in_file] = input->shape.length[axis] = part.count;
    input->window->cached.count = 0;
}

static bool ends_with(const struct sb_shape *shape, int spare, const int64_t *lengths, int axes)
{
    int first = shape->axes - spare - axes;
    return first >= 0 && memcmp(shape->length + first, lengths, axes * sizeof *lengths) == 0;
}

/* Gives some `axes` of the file the selection of as many of the model's, from `first` on. */
static void copy_selection(struct sb_input *input, struct sb_range axes,
                           const struct sb_input *model, int64_t first)
{
    struct sb_subarray *region = &input->selection.region;
    for (int64_t i = axes.first, j = first; i < axes.first + axes.count; i++, j++) {
        region->start[i] = model->selection.region.start[j];
        region->step[i] = model->selection.region.step[j];
        region->count[i] = model->selection.region.count[j];
        input->selection.dropped[i] = model->selection.dropped[j];
    }
    input->uncropped = *region;
    input->shape = sb_selected_shape(&input->selection);
}

void sb_input_select_alike(struct sb_input *input, const struct sb_input *model, int spare)
{
    const struct sb_shape *own = &input->file->shape, *other = &model->file->shape;
    struct sb_range axes = {0, own->axes};
    if (!ends_with(other, spare, own->length, own->axes) && own->axes == 2 &&
        sb_min(own->length[0], own->length[1]) == 1)
        axes = (struct sb_range){own->length[0] == 1, 1};
    if (ends_with(other, spare, own->length + axes.first, (int)axes.count))
        copy_selection(input, axes, model, other->axes - spare - axes.count);
}

/* A regrouped file may store its slices before its times, so the axes are matched by their order.
 */
void sb_input_select_volumes_alike(struct sb_input *input, const struct sb_input *model)
{
    int axes = model->file->shape.axes;
    if (input->shape.axes == axes - 1 &&
        sb_shape_size(&input->shape) == sb_shape_size(&model->file->shape))
        sb_input_regroup(input);
    if (!sb_input_is_regrouped(input) && !sb_input_is_regrouped(model)) {
        sb_input_select_alike(input, model, 0);
        return;
    }
    bool is_alike = input->shape.axes == axes;
    for (int place = 0; place < axes && is_alike; place++)
        is_alike = input->shape.length[place] == model->file->shape.length[model->order[place]];
    if (!is_alike)
        return;
    struct sb_subarray *region = &input->selection.region;
    for (int place = 0; place < axes; place++) {
        int own = input->order[place], other = model->order[place];
        region->start[own] = model->selection.region.start[other];
        region->step[own] = model->selection.region.step[other];
        region->count[own] = model->selection.region.count[other];
        input->selection.dropped[own] = model->selection.dropped[other];
    }
    input->uncropped = *region;
    input->shape = model->shape;
}

void sb_input_select_frames_alike(struct sb_input *input, const struct sb_input *model)
{
    const struct sb_shape *own = &input->file->shape, *other = &model->file->shape;
    int y = model->order[place_of(model, model->shape.axes - 2)], count = other->axes - y;
    int x = model->order[place_of(model, model->shape.axes - 1)];
    if (ends_with(own, 0, other->length + y, count)) {
        copy_selection(input, (struct sb_range){own->axes - count, count}, model, y);
    } else if (ends_with(own, 0, (int64_t[]){other->length[y], other->length[x]}, 2)) {
        copy_selection(input, (struct sb_range){own->axes - 2, 1}, model, y);
        copy_selection(input, (struct sb_range){own->axes - 1, 1}, model, x);
    }
}

void sb_input_transpose(struct sb_input *input, const int *axes)
{
    const struct sb_input before = *input;
    for (int axis = 0; axis < before.shape.axes; axis++) {
        input->order[place_of(&before, axis)] = before.order[place_of(&before, axes[axis])];
        input->shape.length[axis] = before.shape.length[axes[axis]];
    }
    input->window->cached.count = 0;
}

void sb_input_follow_file(struct sb_input *input)
{
    int axes[SB_MAX_AXES] = {0}, count = input->shape.axes;
    for (int axis = 0; axis < count; axis++)
        axes[axis] = input->file->fortran_order ? count - 1 - axis : axis;
    sb_input_transpose(input, axes);
}
