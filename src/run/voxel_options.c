#include "src/run/voxel_options.h"

#include <math.h>
#include <string.h>

#include "src/cli/command.h"
#include "src/io/base/placement.h"
#include "src/io/base/units.h"
#include "src/io/input.h"
#include "src/io/input_geometry.h"
#include "src/io/input_selection.h"
#include "src/run/idle.h"

/* Makes sure that the file has a spatial axis for each of `count` sizes. */
static void name_axes(struct sb_job *job, struct sb_input *input, int count)
{
    int axes = 0, spatial[SB_SPATIAL_AXES];
    struct sb_geometry *geometry = sb_input_file_geometry(input, &axes);
    const char *name = sb_input_name(input);
    if (count > axes)
        sb_refuse("--voxel-size: has %s, and %s has only %d axes",
                  sb_count_text(count, "size").text, name, axes);
    if (!*geometry->axes) {
        count = count > 1 ? count : (int)sb_min(axes, SB_SPATIAL_AXES);
        sb_name_last_axes(geometry, axes, count);
        if (axes > count && sb_input_axes_kept(input, count) < count)
            sb_warn(&job->report,
                    "--voxel-size: is taken for the last %d axes of %s as it is stored, and "
                    "--select drops one of those",
                    count, name);
    }
    if (count <= sb_spatial_axes(geometry, spatial))
        return;
    /* Many programs save a z-stack as if it were a film. */
    if (count != SB_SPATIAL_AXES || strcmp(geometry->axes + axes - 2, "yx") != 0 ||
        (geometry->has_affine && !sb_is_upright(geometry)))
        sb_refuse("--voxel-size: has %d sizes, and the axes of %s are %s", count, name,
                  geometry->axes);
    if (geometry->axes[axes - 3] != 'q')
        sb_warn(&job->report, "--voxel-size: has three sizes, so the axis %c of %s is taken as z",
                geometry->axes[axes - 3], name);
    double origin[SB_MAX_AXES] = {0};
    for (int axis = 0; axis < axes; axis++)
        origin[axis] = sb_origin_along(geometry, axis);
    origin[axes - 3] = geometry->affine[sb_row_of('z')][3];
    geometry->axes[axes - 3] = 'z';
    if (geometry->has_affine)
        sb_place_upright(geometry, origin);
}

/* The sizes are those of the last spatial axes. One size is that of all. */
static void set_sizes(struct sb_job *job, struct sb_input *input, const struct sb_reals *sizes,
                      const char *unit)
{
    name_axes(job, input, sizes->count);
    int axes = 0, spatial[SB_SPATIAL_AXES];
    struct sb_geometry *geometry = sb_input_file_geometry(input, &axes);
    int count = sb_spatial_axes(geometry, spatial);
    int first = sizes->count > 1 ? count - sizes->count : 0;
    /* The sizes that stay, and the affine's origin, are lengths in the input's unit. */
    bool is_unit_foreign = *unit && *geometry->unit && !sb_change_unit(geometry, unit);
    for (int i = 0; is_unit_foreign && i < first; i++)
        sb_resize_voxels(geometry, spatial[i], 0);
    char letters[SB_SPATIAL_AXES + 1] = "";
    for (int i = first; i < count; i++) {
        sb_resize_voxels(geometry, spatial[i], sizes->values[sizes->count > 1 ? i - first : 0]);
        letters[i - first] = geometry->axes[spatial[i]];
    }
    if (sizes->count > 1 && strcmp(letters, &"zyx"[SB_SPATIAL_AXES - sizes->count]) != 0)
        sb_warn(&job->report, "--voxel-size: is taken in the order of the axes of %s, which is %s",
                sb_input_name(input), letters);
}

void sb_apply_voxel_options(struct sb_job *job, struct sb_input *input)
{
    const struct sb_common_options *common = &job->step->common;
    if (!sb_settings_find(&job->step->settings, "voxel-size"))
        return;
    char unit[SB_UNIT_BYTES] = "";
    if (common->voxel_unit)
        sb_name_unit(unit, common->voxel_unit);
    if (common->voxel_size.count > 0)
        set_sizes(job, input, &common->voxel_size, unit);
    else if (sb_input_geometry_warning(input))
        sb_warn(&job->report, "%s: %s", sb_input_name(input), sb_input_geometry_warning(input));

    int axes = 0;
    struct sb_geometry *geometry = sb_input_file_geometry(input, &axes);
    if (*unit)
        memcpy(geometry->unit, unit, sizeof unit);
    sb_tidy_geometry(geometry);
    if (!*geometry->unit)
        sb_warn_of_idle(job, "voxel-unit", "on an input without a voxel size; give --voxel-size");
}

void sb_warn_of_uneven_voxels(struct sb_job *job, const struct sb_input *input, int dims,
                              const char *consequence)
{
    const struct sb_shape *shape = sb_input_shape(input);
    struct sb_geometry geometry = sb_input_geometry(input);
    double least = INFINITY, most = 0;
    for (int axis = shape->axes - dims; axis < shape->axes; axis++) {
        if (geometry.voxel_size[axis] > 0 && shape->length[axis] > 1) {
            least = fmin(least, geometry.voxel_size[axis]);
            most = fmax(most, geometry.voxel_size[axis]);
        }
    }
    /* Files often round their sizes. */
    if (most > 1.001 * least)
        sb_warn(&job->report,
                "%s: its voxels have sides from %g to %g, and %s takes them as equal, so %s",
                sb_input_name(input), least, most, job->step->command->name, consequence);
}
