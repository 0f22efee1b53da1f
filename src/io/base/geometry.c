#include "src/io/base/geometry.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

int sb_spatial_axes(const struct sb_geometry *geometry, int axes[SB_SPATIAL_AXES])
{
    int count = 0;
    for (int axis = 0; geometry->axes[axis] && count < SB_SPATIAL_AXES; axis++) {
        if (sb_is_spatial(geometry->axes[axis]))
            axes[count++] = axis;
    }
    return count;
}

/* The column of the affine that belongs to a spatial axis. */
static int column_of(const struct sb_geometry *geometry, int axis)
{
    int column = 0;
    for (int earlier = 0; earlier < axis; earlier++)
        column += sb_is_spatial(geometry->axes[earlier]);
    return column;
}

bool sb_has_voxel_size(const struct sb_geometry *geometry)
{
    bool has_size = false;
    for (int axis = 0; geometry->axes[axis]; axis++)
        has_size |= geometry->voxel_size[axis] > 0;
    return has_size;
}

void sb_forget_grid(struct sb_geometry *geometry)
{
    memset(geometry->voxel_size, 0, sizeof geometry->voxel_size);
    geometry->has_affine = false;
    geometry->seconds = 0;
    sb_tidy_geometry(geometry);
}

static double positive_or_zero(double value)
{
    return value > 0 && isfinite(value) ? value : 0;
}

void sb_tidy_geometry(struct sb_geometry *geometry)
{
    if (geometry->axes[strspn(geometry->axes, "q")] == '\0')
        *geometry = (struct sb_geometry){0};
    for (int axis = 0; geometry->axes[axis]; axis++) {
        double *size = &geometry->voxel_size[axis];
        *size = sb_is_spatial(geometry->axes[axis]) ? positive_or_zero(*size) : 0;
    }
    geometry->has_affine &= strpbrk(geometry->axes, "zyx") != NULL;
    for (int i = 0; i < 4 * 4; i++)
        geometry->has_affine &= isfinite(geometry->affine[i / 4][i % 4]) != 0;
    if (!geometry->has_affine && !sb_has_voxel_size(geometry))
        geometry->unit[0] = '\0';
    bool has_time = strchr(geometry->axes, 't') || sb_frames_together(geometry);
    geometry->seconds = has_time ? positive_or_zero(geometry->seconds) : 0;
}

void sb_name_last_axes(struct sb_geometry *geometry, int count, int spatial)
{
    memset(geometry->axes, 'q', count - spatial);
    memcpy(geometry->axes + count - spatial, &"zyx"[SB_SPATIAL_AXES - spatial], spatial + 1);
}

void sb_resize_voxels(struct sb_geometry *geometry, int axis, double size)
{
    double(*affine)[4] = geometry->affine;
    int column = column_of(geometry, axis);
    double length = hypot(hypot(affine[0][column], affine[1][column]), affine[2][column]);
    for (int row = 0; size > 0 && length > 0 && row < SB_SPATIAL_AXES; row++)
        affine[row][column] *= size / length;
    geometry->voxel_size[axis] = size;
}

static void pick_columns(const struct sb_geometry *geometry, const int *from, int count,
                         double affine[4][4])
{
    int columns[SB_SPATIAL_AXES] = {0}, picked = 0;
    bool is_picked[SB_SPATIAL_AXES] = {false};
    for (int axis = 0; axis < count; axis++) {
        if (from[axis] < 0 || !sb_is_spatial(geometry->axes[from[axis]]))
            continue;
        columns[picked] = column_of(geometry, from[axis]);
        is_picked[columns[picked++]] = true;
    }
    for (int column = 0; column < SB_SPATIAL_AXES; column++) {
        if (!is_picked[column])
            columns[picked++] = column;
    }
    for (int row = 0; row < SB_SPATIAL_AXES; row++) {
        for (int column = 0; column < SB_SPATIAL_AXES; column++)
            affine[row][column] = geometry->affine[row][columns[column]];
    }
}

struct sb_geometry sb_pick_axes(const struct sb_geometry *geometry, const int *from, int count)
{
    struct sb_geometry picked = *geometry;
    if (!*geometry->axes)
        return picked;
    memset(picked.axes, 0, sizeof picked.axes);
    memset(picked.voxel_size, 0, sizeof picked.voxel_size);
    for (int axis = 0; axis < count; axis++) {
        /* Only the first axis can hold both time and z. */
        bool is_mixed = axis > 0 && from[axis] == 0 && sb_frames_together(geometry);
        picked.axes[axis] = (char)(from[axis] < 0 || is_mixed ? 'q' : geometry->axes[from[axis]]);
        picked.voxel_size[axis] = from[axis] < 0 ? 0 : geometry->voxel_size[from[axis]];
        picked.has_affine &= !is_mixed;
    }
    if (count == 0 || from[0] != 0)
        picked.slices = picked.times = 0;
    pick_columns(geometry, from, count, picked.affine);
    sb_tidy_geometry(&picked);
    return picked;
}

bool sb_split_frames(const struct sb_subarray *region, int64_t together, struct sb_subarray *split)
{
    int64_t first = region->start[0], step = region->step[0], count = region->count[0];
    int64_t last = first + (count - 1) * step, inner = first % together;
    *split = (struct sb_subarray){region->axes + 1, {first / together, inner}, {1, 1}, {1, 1}};
    for (int axis = 1; axis < region->axes; axis++) {
        split->start[axis + 1] = region->start[axis];
        split->step[axis + 1] = region->step[axis];
        split->count[axis + 1] = region->count[axis];
    }
    if (first / together == last / together) {
        split->step[1] = step;
        split->count[1] = count;
        return true;
    }
    if (step % together == 0) {
        split->step[0] = step / together;
        split->count[0] = count;
        return true;
    }
    int64_t each = together / llabs(step), before = step > 0 ? inner : together - 1 - inner;
    if (together % step != 0 || count % each != 0 || before >= llabs(step))
        return false;
    split->step[0] = step > 0 ? 1 : -1;
    split->step[1] = step;
    split->count[0] = count / each;
    split->count[1] = each;
    return true;
}

struct sb_geometry sb_split_geometry(const struct sb_geometry *geometry)
{
    struct sb_geometry split = *geometry;
    int time = geometry->times ? 1 : 0;
    memcpy(split.axes + 1, geometry->axes, SB_MAX_AXES - 1);
    memcpy(split.voxel_size + 1, geometry->voxel_size, (SB_MAX_AXES - 1) * sizeof(double));
    split.axes[time] = 't';
    split.voxel_size[time] = 0;
    split.slices = split.times = 0;
    return split;
}

/* Of a region that keeps all axes, none of which holds both time and z. */
static struct sb_geometry take_region(struct sb_geometry geometry, const struct sb_subarray *region)
{
    for (int axis = 0; geometry.axes[axis]; axis++) {
        double step = (double)region->step[axis];
        if (geometry.axes[axis] == 't')
            geometry.seconds *= fabs(step);
        if (!sb_is_spatial(geometry.axes[axis]))
            continue;
        geometry.voxel_size[axis] *= fabs(step);
        for (int row = 0, column = column_of(&geometry, axis); row < SB_SPATIAL_AXES; row++) {
            geometry.affine[row][3] += (double)region->start[axis] * geometry.affine[row][column];
            geometry.affine[row][column] *= step;
        }
    }
    return geometry;
}

/* The same, where the first axis holds both. */
static struct sb_geometry take_frames(struct sb_geometry geometry, const struct sb_subarray *region)
{
    struct sb_subarray split;
    if (!sb_split_frames(region, sb_frames_together(&geometry), &split)) {
        geometry.axes[0] = 'q';
        geometry.slices = geometry.times = 0;
        geometry.has_affine = false;
        return take_region(geometry, region);
    }
    struct sb_geometry apart = take_region(sb_split_geometry(&geometry), &split);
    int time = geometry.times ? 1 : 0, z = 1 - time, from[SB_MAX_AXES] = {0};
    bool has_times = split.count[time] > 1, has_slices = split.count[z] > 1;
    for (int axis = 0; axis < region->axes; axis++)
        from[axis] = axis > 0 ? axis + 1 : has_times && !has_slices ? time : z;
    struct sb_geometry joined = sb_pick_axes(&apart, from, region->axes);
    if (has_times && has_slices) {
        *(geometry.times ? &joined.times : &joined.slices) = split.count[1];
        joined.seconds = apart.seconds;
    }
    return joined;
}

struct sb_geometry sb_select_geometry(const struct sb_geometry *geometry,
                                      const struct sb_selection *selection)
{
    const struct sb_subarray *region = &selection->region;
    struct sb_geometry taken = sb_frames_together(geometry) ? take_frames(*geometry, region)
                                                            : take_region(*geometry, region);
    int kept[SB_MAX_AXES] = {0}, count = 0;
    for (int axis = 0; axis < region->axes; axis++) {
        if (!selection->dropped[axis])
            kept[count++] = axis;
    }
    return sb_pick_axes(&taken, kept, count);
}

void sb_print_geometry(const struct sb_geometry *geometry, FILE *out)
{
    if (!*geometry->axes)
        return;
    fprintf(out, "  axes %s", geometry->axes);
    int spatial[SB_SPATIAL_AXES];
    int count = sb_has_voxel_size(geometry) ? sb_spatial_axes(geometry, spatial) : 0;
    for (int i = 0; i < count; i++) {
        double size = geometry->voxel_size[spatial[i]];
        fputs(i ? " x " : ", voxel size ", out);
        if (size > 0)
            fprintf(out, "%g", size);
        else
            fputs("unknown", out);
    }
    if (count > 0 && *geometry->unit)
        fprintf(out, " %s", geometry->unit);
    if (geometry->seconds > 0)
        fprintf(out, ", %g s from one time to the next", geometry->seconds);
    fputc('\n', out);
    for (int row = 0; geometry->has_affine && row < SB_SPATIAL_AXES; row++) {
        const double *numbers = geometry->affine[row];
        fprintf(out, "  %-6s %11g %11g %11g %11g\n", row ? "" : "affine", numbers[0], numbers[1],
                numbers[2], numbers[3]);
    }
}
