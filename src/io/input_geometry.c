#include "src/io/input_geometry.h"

#include "src/io/base/regrouping.h"
#include "src/io/input_attributes.h"
#include "src/io/input_selection.h"
#include "src/io/input_state.h"

const char *sb_input_arrangement(const struct sb_input *input)
{
    return input->file->arrangement;
}

struct sb_geometry *sb_input_file_geometry(struct sb_input *input, int *axes)
{
    *axes = input->file->shape.axes;
    return &input->file->geometry;
}

const char *sb_input_geometry_warning(const struct sb_input *input)
{
    return input->geometry_warning;
}

struct sb_geometry sb_input_geometry(const struct sb_input *input)
{
    struct sb_selection selection = input->selection;
    selection.region = input->uncropped;
    struct sb_geometry geometry = sb_select_geometry(&input->file->geometry, &selection);

    int in_selection[SB_MAX_AXES] = {0}, from[SB_MAX_AXES] = {0}, count = 0;
    for (int axis = 1; axis < selection.region.axes; axis++)
        in_selection[axis] = in_selection[axis - 1] + !selection.dropped[axis - 1];
    for (int place = 0; place < selection.region.axes; place++) {
        if (!selection.dropped[input->order[place]])
            from[count++] = in_selection[input->order[place]];
    }
    geometry = sb_pick_axes(&geometry, from, count);

    /* The elements of a spectrum are modes. Its geometry is that of its field, to which a part of
     * the modes does not lead back. */
    double transformed = sb_input_positive(input, "fft_dims");
    if (transformed > 0 && !sb_input_has_all_of(input, transformed < 3 ? (int)transformed : 3))
        sb_forget_grid(&geometry);
    return geometry;
}

bool sb_input_regroup(struct sb_input *input)
{
    struct sb_selection *selection = &input->selection;
    if (!sb_frames_together(&input->file->geometry) || selection->dropped[0])
        return true;
    struct sb_subarray split;
    if (!sb_split_frames(&selection->region, sb_frames_together(&input->file->geometry), &split))
        return false;
    if (split.count[0] == 1 || split.count[1] == 1)
        return true;
    if (input->order[0] != 0)
        return false;

    bool is_time_slower = input->file->geometry.slices > 0;
    input->frames = sb_slice_of(&selection->region, 0);
    input->file = sb_regroup_file(input->file);
    for (int axis = split.axes - 1; axis > 1; axis--) {
        selection->dropped[axis] = selection->dropped[axis - 1];
        input->order[axis] = input->order[axis - 1] + 1;
    }
    selection->dropped[1] = false;
    input->order[0] = !is_time_slower;
    input->order[1] = is_time_slower;
    selection->region = input->uncropped = split;
    input->shape.axes = 0;
    for (int place = 0; place < split.axes; place++) {
        if (!selection->dropped[input->order[place]])
            input->shape.length[input->shape.axes++] = split.count[input->order[place]];
    }
    return true;
}

bool sb_input_is_regrouped(const struct sb_input *input)
{
    return input->frames.count > 0;
}

bool sb_input_regroup_alike(struct sb_input *input, struct sb_input *other)
{
    struct sb_geometry own = sb_input_geometry(input), others = sb_input_geometry(other);
    if (sb_frames_together(&own) == 0)
        return sb_input_regroup(input);
    return own.slices == others.slices && own.times == others.times && sb_input_regroup(input) &&
           sb_input_regroup(other);
}
