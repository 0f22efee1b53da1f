/* What the band of a request leaves of its axes and its pencils. */
#include "mpi/fft/steps.h"

struct sb_axis_lengths sb_lengths_along(const struct sb_fft_request *request, int axis)
{
    const struct sb_fft_spec *item = &request->item;
    int index = axis == 2 ? item->dims - 1 : axis;
    if (axis < 2 && index >= item->dims - 1)
        return (struct sb_axis_lengths){1, 1, 1};
    int64_t length = item->length[index];
    int64_t band = request->band[index] ? request->band[index] : length;
    if (item->real && axis == 2)
        return (struct sb_axis_lengths){length, length / 2 + 1, band / 2 + 1};
    return (struct sb_axis_lengths){length, length, band, (band - 1) / 2};
}

bool sb_is_trimmed_along(const struct sb_fft_request *request, int axis)
{
    struct sb_axis_lengths lengths = sb_lengths_along(request, axis);
    return lengths.band_modes < lengths.modes;
}

bool sb_is_trimmed(const struct sb_fft_request *request)
{
    return sb_is_trimmed_along(request, 0) || sb_is_trimmed_along(request, 1) ||
           sb_is_trimmed_along(request, 2);
}

bool sb_stays_in_one_array(const struct sb_fft_request *request)
{
    return sb_group_ranks(request->grid, SB_EVERYONE) == 1 && !sb_is_trimmed_along(request, 1) &&
           !sb_is_trimmed_along(request, 2);
}

/* Whether the pass along `axis` works in the memory of this pencil. */
static bool has_pass_along(const struct sb_fft_request *request, enum sb_pencil pencil, int axis)
{
    if (axis == (int)pencil || pencil != SB_ALONG_Z)
        return axis == (int)pencil;
    return axis == 1 ? request->grid.q == 1 : sb_stays_in_one_array(request);
}

struct sb_array sb_trimmed_pencil(const struct sb_fft_request *request, int rank,
                                  enum sb_pencil pencil)
{
    struct sb_array array = {.element_bytes = sb_complex_bytes(request->item.precision),
                             .batch = request->batch};
    struct sb_fft_spec room = {.dims = request->item.dims};
    for (int axis = 0; axis < SB_AXES; axis++) {
        struct sb_axis_lengths lengths = sb_lengths_along(request, axis);
        array.shape[axis] = axis > (int)pencil ? lengths.band_modes
                            : axis == 2        ? lengths.modes
                                               : lengths.cells;
        room.length[sb_min(axis, room.dims - 1)] =
            has_pass_along(request, pencil, axis) ? lengths.modes : array.shape[axis];
    }
    array.region = sb_pencil_of(&room, request->grid, rank, pencil);
    array.distance = sb_region_size(&array.region) * array.element_bytes;
    for (int axis = 0; axis < SB_AXES; axis++)
        array.region.count[axis] = sb_min(array.region.count[axis], array.shape[axis]);
    return array;
}

int sb_idle_ranks(const struct sb_fft_request *request)
{
    int idle = 0;
    for (int rank = 0; rank < sb_group_ranks(request->grid, SB_EVERYONE); rank++) {
        int64_t bytes = 0;
        for (enum sb_pencil pencil = SB_ALONG_X; pencil <= SB_ALONG_Z; pencil++)
            bytes += sb_trimmed_pencil(request, rank, pencil).distance;
        idle += bytes == 0;
    }
    return idle;
}
