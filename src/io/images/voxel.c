#include "src/io/images/voxel.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "src/io/base/units.h"

void sb_set_side(struct sb_voxel *voxel, int side, double size, const char *unit)
{
    if (!(size > 0) || !isfinite(size) || sb_is_no_length(unit))
        return;
    char name[SB_UNIT_BYTES];
    sb_name_unit(name, unit);
    if (sb_same_voxel(voxel, &(struct sb_voxel){0}))
        memcpy(voxel->unit, name, sizeof name);
    voxel->size[side] = size * sb_unit_factor(name, voxel->unit);
}

bool sb_same_voxel(const struct sb_voxel *a, const struct sb_voxel *b)
{
    bool is_same = strcmp(a->unit, b->unit) == 0;
    for (int side = 0; side < SB_SPATIAL_AXES; side++)
        is_same &= a->size[side] == b->size[side];
    return is_same;
}

double sb_pixel_size(float resolution)
{
    if (!(resolution > 0))
        return 0;
    for (int digits = 1; digits < 8; digits++) {
        char text[32];
        snprintf(text, sizeof text, "%.*g", digits, 1.0 / resolution);
        if (fabs(strtod(text, NULL) * resolution - 1) < 0x1p-23)
            return strtod(text, NULL);
    }
    return 1.0 / resolution;
}

/* Programs that know no size write one of the usual numbers of dots an inch, some under the wrong
 * unit. Microscopes count in centimeters, or else go far beyond any printer. */
static bool is_for_display(double resolution, bool is_metric)
{
    static const double usual[] = {72, 75, 96, 100, 120, 144, 150, 180, 200, 240, 300, 600, 1200};
    if (!is_metric)
        return resolution <= 2400;
    bool is_usual = resolution <= 1 || resolution == 72 || resolution == 96 || resolution == 300;
    for (int i = 0; i < SB_LENGTH(usual); i++)
        is_usual |= fabs(resolution * 2.54 / usual[i] - 1) < 1e-3;
    return is_usual;
}

struct sb_voxel sb_specimen_voxel(struct sb_resolution resolution)
{
    struct sb_voxel voxel = {0};
    bool is_metric = resolution.unit == SB_CENTIMETER;
    if ((!is_metric && resolution.unit != SB_INCH) || is_for_display(resolution.x, is_metric))
        return voxel;
    float micrometers = is_metric ? 1e4F : 25400;
    sb_set_side(&voxel, SB_ALONG_X, sb_pixel_size(resolution.x / micrometers), "micrometer");
    sb_set_side(&voxel, SB_ALONG_Y, sb_pixel_size(resolution.y / micrometers), "micrometer");
    return voxel;
}

struct sb_geometry sb_frames_geometry(const struct sb_frame_grid *grid, int axes)
{
    struct sb_geometry geometry = {{grid->axis, 'y', 'x'}, grid->slices, grid->times};
    memcpy(geometry.voxel_size, grid->voxel.size, sizeof grid->voxel.size);
    memcpy(geometry.unit, grid->voxel.unit, sizeof geometry.unit);
    geometry.seconds = grid->voxel.seconds;
    geometry = sb_pick_axes(&geometry, &((const int[]){0, 1, 2})[SB_SPATIAL_AXES - axes], axes);
    /* That an image ends in y and x is no news. */
    bool says_more = sb_has_voxel_size(&geometry) || strpbrk(geometry.axes, "zt");
    return says_more ? geometry : (struct sb_geometry){0};
}
