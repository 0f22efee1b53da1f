#include "src/io/base/planes.h"

#include <string.h>

#include "src/io/base/placement.h"

const char sb_turned_caveat[] =
    "the affine turns or mirrors the array, and is left out, so left and "
    "right may be exchanged; .nii, .h5 and .zarr keep it";

bool sb_ends_in_planes(const struct sb_geometry *geometry)
{
    const char *end = geometry->axes + strlen(geometry->axes);
    return end == geometry->axes ||
           (end - geometry->axes >= 2 && sb_is_spatial(end[-1]) && sb_is_spatial(end[-2]));
}

/* One axis without a name is time, two are time and z, and three are as in OME-Zarr. */
static void name_the_rest(char *axes)
{
    char chosen[4] = "";
    const char *unnamed = strchr(axes, 'q');
    for (const char *name = "tzc"; *name && unnamed; name++) {
        if (strchr(axes, *name))
            continue;
        chosen[strlen(chosen)] = *name;
        unnamed = strchr(unnamed + 1, 'q');
    }
    for (const char *name = "tcz"; *name; name++) {
        if (strchr(chosen, *name))
            *strchr(axes, 'q') = *name;
    }
}

struct sb_geometry sb_as_planes(const struct sb_geometry *geometry, int axes)
{
    struct sb_geometry planes = sb_ends_in_planes(geometry) ? *geometry : (struct sb_geometry){0};
    if (!*planes.axes)
        sb_name_last_axes(&planes, axes, 2);
    /* The affine of other axes than these would place the array wrongly. */
    planes.has_affine &= strcmp(planes.axes + axes - 2, "yx") == 0;
    for (int axis = 0; axis < axes - 2; axis++) {
        if (sb_is_spatial(planes.axes[axis]))
            planes.axes[axis] = 'z';
    }
    memcpy(planes.axes + axes - 2, "yx", sizeof "yx");
    name_the_rest(planes.axes);
    return planes;
}

const char *sb_affine_caveat(const char *path, const struct sb_dataset *array)
{
    (void)path;
    const struct sb_geometry *geometry = &array->geometry;
    if (!geometry->has_affine)
        return NULL;
    struct sb_geometry planes = sb_as_planes(geometry, array->shape.axes);
    if (!sb_is_upright(&planes))
        return sb_turned_caveat;
    return sb_is_shifted(&planes)
               ? "the affine shifts the array, and is left out; .nii, .h5 and .zarr keep it"
               : NULL;
}

int64_t sb_length_along(const struct sb_geometry *planes, const struct sb_shape *shape, char axis)
{
    const char *place = strchr(planes->axes, axis);
    return place ? shape->length[place - planes->axes] : 1;
}

double sb_size_along(const struct sb_geometry *planes, char axis)
{
    const char *place = strchr(planes->axes, axis);
    return place ? planes->voxel_size[place - planes->axes] : 0;
}
