#include "mpi/fft/trim.h"

/* A range of indices along an axis of `lines`, as a copy onto itself. */
static struct sb_strided_copy copy_of(struct sb_array lines, int axis, struct sb_range range)
{
    struct sb_region *region = &lines.region;
    int64_t bytes = lines.element_bytes;
    region->count[axis] = range.count;
    struct sb_view view = {lines.data + range.first * region->stride[axis] * bytes,
                           {0, 0, region->stride[0] * bytes, region->stride[1] * bytes}};
    return (struct sb_strided_copy){
        view, view, {1, 1, region->count[0], region->count[1]}, region->count[2] * bytes};
}

static void clear(const struct sb_fft *fft, struct sb_array lines, int axis, struct sb_range range)
{
    struct sb_strided_copy copy = copy_of(lines, axis, range);
    copy.from = (struct sb_view){fft->places[SB_ZEROS]};
    copy = sb_simplify_copy(copy);
    sb_device_copy(sb_fft_home(fft), SB_COMPUTE, &copy, 1);
}

/* A copy must not overlap itself, so a range moves in parts that are no longer than `distance`. */
static void shift(const struct sb_fft *fft, struct sb_array lines, int axis, struct sb_range range,
                  int64_t distance)
{
    int64_t most = sb_max(distance, -distance);
    for (int64_t done = 0; done < range.count; done += most) {
        int64_t count = sb_min(most, range.count - done);
        int64_t first = range.first + (distance < 0 ? done : range.count - done - count);
        struct sb_strided_copy copy = copy_of(lines, axis, (struct sb_range){first, count});
        copy.to.data += distance * lines.region.stride[axis] * lines.element_bytes;
        copy = sb_simplify_copy(copy);
        sb_device_copy(sb_fft_home(fft), SB_COMPUTE, &copy, 1);
    }
}

/* The part of an array that the passes of a step are given. The pass along x has all of it. */
static struct sb_array planes_at(const struct sb_fft_step *step, struct sb_array array, char *data,
                                 int64_t planes)
{
    array.data = data;
    if (step->last_axis > 0)
        array.region.count[0] = planes;
    return array;
}

/* The modes beyond the band are a gap between the positive wave numbers and the negative ones. A
 * forward pass ends by closing the gap, and an inverse one begins by opening it. */
static void move_modes(const struct sb_fft *fft, struct sb_array lines, int axis,
                       enum sb_direction direction)
{
    struct sb_axis_lengths lengths = sb_lengths_along(&fft->layout.request, axis);
    int64_t gap = lengths.modes - lengths.band_modes, negative = lengths.negative_modes;
    int64_t positive = lengths.band_modes - negative;
    if (gap == 0)
        return;
    if (direction == SB_FORWARD) {
        shift(fft, lines, axis, (struct sb_range){positive + gap, negative}, -gap);
    } else {
        shift(fft, lines, axis, (struct sb_range){positive, negative}, gap);
        clear(fft, lines, axis, (struct sb_range){positive, gap});
    }
}

void sb_run_trimmed_passes(const struct sb_fft *fft, int index, enum sb_direction direction,
                           char *data, int64_t planes, double scale)
{
    const struct sb_fft_step *step = &fft->layout.steps[index];
    bool is_forward = direction == SB_FORWARD;
    for (int turn = 0; turn < step->pass_count; turn++) {
        int i = is_forward ? turn : step->pass_count - 1 - turn;
        int axis = step->last_axis + step->pass_count - 1 - i;
        struct sb_array lines = planes_at(step, step->after.array, data, planes);
        /* The pass along z has all rows, even if the step goes on to trim y. */
        if (axis == 2)
            lines.region.count[1] = step->passes[i].per_plane;
        if (!is_forward)
            move_modes(fft, lines, axis, direction);
        sb_pass_run_between(
            fft->steps[index].passes[i],
            (struct sb_pass_call){direction, data, data, planes, i == 0 ? scale : 1});
        if (is_forward)
            move_modes(fft, lines, axis, direction);
    }
}
