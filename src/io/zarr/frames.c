#include "src/io/zarr/frames.h"

#include <inttypes.h>

#include "src/io/base/slice.h"

static void add_axis(struct sb_array_file *file, int64_t length, int64_t chunk,
                     const struct sb_geometry *stored, int stored_axis)
{
    int axis = file->shape.axes++;
    file->shape.length[axis] = length;
    file->chunk[axis] = chunk;
    file->geometry.axes[axis] = stored->axes[stored_axis];
    file->geometry.voxel_size[axis] = stored->voxel_size[stored_axis];
}

void sb_ome_arrange(struct sb_ome_frames *frames, const struct sb_ome_level *level,
                    const struct sb_zarr_layout *layout, struct sb_array_file *file)
{
    int64_t chunk[SB_OME_ROLES], *length = frames->length;
    frames->stored_axes = layout->shape.axes;
    for (int role = 0; role < SB_OME_ROLES; role++) {
        int axis = frames->axis[role] = level->axis[role];
        length[role] = axis < 0 ? 1 : layout->shape.length[axis];
        chunk[role] = axis < 0 ? 1 : sb_min(layout->chunk[axis], length[role]);
    }
    int64_t times = length[SB_OME_T], slices = length[SB_OME_Z];
    file->shape = (struct sb_shape){0};
    file->geometry = (struct sb_geometry){.seconds = level->geometry.seconds};
    memcpy(file->geometry.unit, level->geometry.unit, sizeof file->geometry.unit);
    /* Whole times are read together if a chunk spans several, or if chunks do not divide one. */
    bool takes_times =
        chunk[SB_OME_T] > 1 || (times > 1 && slices % sb_max(1, chunk[SB_OME_Z]) != 0);
    int64_t together = takes_times ? chunk[SB_OME_T] * slices : chunk[SB_OME_Z];
    if (times != 1 || slices != 1)
        add_axis(file, sb_product((int64_t[]){times, slices}, 2), together, &level->geometry,
                 level->axis[slices == 1 ? SB_OME_T : SB_OME_Z]);
    for (int role = SB_OME_Y; role <= SB_OME_X; role++)
        add_axis(file, length[role], chunk[role], &level->geometry, level->axis[role]);

    int from[] = {level->axis[SB_OME_Z], level->axis[SB_OME_Y], level->axis[SB_OME_X]};
    struct sb_geometry space =
        sb_pick_axes(&level->geometry, from + (slices == 1), 3 - (slices == 1));
    file->geometry.has_affine = space.has_affine;
    memcpy(file->geometry.affine, space.affine, sizeof space.affine);

    file->channels = (int)length[SB_OME_C];
    if (times > 1 && slices > 1) {
        snprintf(frames->arrangement, sizeof frames->arrangement,
                 "%" PRId64 " times and %" PRId64 " slices: frame = %" PRId64 " t + z", times,
                 slices, slices);
        file->arrangement = frames->arrangement;
        file->geometry.slices = slices;
    }
}

int sb_ome_choose_channel(struct sb_ome_frames *frames, int channel, const char *title)
{
    int channels = (int)frames->length[SB_OME_C];
    if (channels == 0)
        sb_refuse("%s: is empty: it has no channels", title);
    if (channels == 1)
        return -1;
    if (channel == SB_NO_CHANNEL)
        sb_refuse("%s: has %d channels; choose with --channel 0 to %d, or --channel mean", title,
                  channels, channels - 1);
    if (channel >= channels)
        sb_refuse("--channel %d: %s has only the channels 0 to %d", channel, title, channels - 1);
    frames->channel = sb_max(0, channel);
    return channel == SB_MEAN_CHANNEL ? frames->axis[SB_OME_C] : -1;
}

/* Sets the times and slices of as many of the first `wanted` frames as form a rectangle. */
static void take_frames(struct sb_slice wanted, int64_t slices, struct sb_slice *by_role)
{
    struct sb_slice t = {wanted.start / slices, 1, 1}, z = {wanted.start % slices, 1, 1};
    if (wanted.step % slices == 0) {
        t = (struct sb_slice){t.start, wanted.step / slices, wanted.count};
    } else {
        z.step = wanted.step;
        z.count = sb_min(wanted.count, sb_ceil_div(slices - z.start, z.step));
        if (z.count * z.step == slices)
            t.count = wanted.count / z.count;
    }
    by_role[SB_OME_T] = t;
    by_role[SB_OME_Z] = z;
}

void sb_ome_read(const struct sb_ome_frames *frames, struct sb_zarr_reader *reader, int threads,
                 const struct sb_subarray *region, void *elements)
{
    int y = region->axes - 2;
    struct sb_slice wanted = y > 0 ? sb_slice_of(region, 0) : (struct sb_slice){0, 1, 1};
    struct sb_slice by_role[SB_OME_ROLES] = {[SB_OME_C] = {frames->channel, 1, 1},
                                             [SB_OME_Y] = sb_slice_of(region, y),
                                             [SB_OME_X] = sb_slice_of(region, y + 1)};
    for (char *to = elements; wanted.count > 0;) {
        take_frames(wanted, frames->length[SB_OME_Z], by_role);
        struct sb_subarray stored = {frames->stored_axes};
        int64_t strides[SB_MAX_AXES] = {0};
        int64_t bytes = sb_elements[sb_zarr_read_element(reader)].bytes;
        for (int role = SB_OME_ROLES - 1; role >= 0; role--) {
            int axis = frames->axis[role];
            if (axis < 0)
                continue;
            stored.start[axis] = by_role[role].start;
            stored.step[axis] = by_role[role].step;
            stored.count[axis] = by_role[role].count;
            strides[axis] = bytes;
            bytes *= by_role[role].count;
        }
        sb_zarr_read(reader, threads, &stored, strides, to);
        int64_t done = by_role[SB_OME_T].count * by_role[SB_OME_Z].count;
        wanted = (struct sb_slice){sb_slice_at(wanted, done), wanted.step, wanted.count - done};
        to += bytes;
    }
}
