#include "src/io/zarr/ome.h"

#include <math.h>

#include "src/base/allocation.h"
#include "src/io/base/placement.h"
#include "src/io/base/units.h"

enum { MOST_CHANNELS = 1 << 16 };

static const char LETTERS[SB_OME_ROLES + 1] = "tczyx";

/* Version 0.5 keeps its attributes under "ome". */
static json_t *attribute(const struct sb_zarr_node *group, const char *name)
{
    json_t *value = json_object_get(json_object_get(group->attributes, "ome"), name);
    return value ? value : json_object_get(group->attributes, name);
}

/* Of several, the first is the one to show. */
static const json_t *pyramid_of(const struct sb_zarr_node *image)
{
    return json_array_get(attribute(image, "multiscales"), 0);
}

bool sb_ome_is_image(const struct sb_zarr_node *group)
{
    return !group->is_array && pyramid_of(group);
}

bool sb_ome_is_label_image(const struct sb_zarr_node *group)
{
    return attribute(group, "image-label");
}

/* What the transformations of a level, or of all levels, multiply an axis by. */
static double scale_of(const json_t *owner, size_t axis)
{
    const json_t *list = json_object_get(owner, "coordinateTransformations");
    double scale = 1;
    for (size_t i = 0; i < json_array_size(list); i++) {
        const json_t *step = json_array_get(list, i);
        if (sb_zarr_says(json_object_get(step, "type"), "scale"))
            scale *= json_number_value(json_array_get(json_object_get(step, "scale"), axis));
    }
    return scale;
}

/* Where those transformations take a position along an axis. */
static double transform(const json_t *owner, size_t axis, double position)
{
    const json_t *list = json_object_get(owner, "coordinateTransformations");
    for (size_t i = 0; i < json_array_size(list); i++) {
        const json_t *step = json_array_get(list, i), *type = json_object_get(step, "type");
        double number =
            json_number_value(json_array_get(json_object_get(step, sb_zarr_string(type)), axis));
        if (sb_zarr_says(type, "scale"))
            position *= number;
        else if (sb_zarr_says(type, "translation"))
            position += number;
    }
    return position;
}

/* With a NULL name it is the first level, since they run from fine to coarse. */
static const json_t *find_level(const struct sb_zarr_node *image, const char *name)
{
    const json_t *levels = json_object_get(pyramid_of(image), "datasets");
    for (size_t i = 0; i < json_array_size(levels); i++) {
        const json_t *level = json_array_get(levels, i);
        if (!name || sb_zarr_says(json_object_get(level, "path"), name))
            return level;
    }
    return NULL;
}

bool sb_ome_has_level(const struct sb_zarr_node *group, const char *name)
{
    return !group->is_array && find_level(group, name);
}

struct sb_zarr_node sb_ome_open_finest(const struct sb_zarr_node *image)
{
    const json_t *path = json_object_get(find_level(image, NULL), "path");
    struct sb_zarr_node array = sb_zarr_open_node(image, sb_zarr_string(path));
    if (!array.is_array)
        sb_refuse("%s: is an OME-Zarr image whose finest level, %s, is not there", image->title,
                  sb_zarr_quote(path).text);
    return array;
}

/* The letter that is the name of an axis, or 0. Before version 0.4, an axis is only a name. */
static char letter_of(const json_t *axis)
{
    const char *name = sb_zarr_string(json_is_object(axis) ? json_object_get(axis, "name") : axis);
    const char *found = strlen(name) == 1 ? strcasestr(LETTERS, name) : NULL;
    return *(found ? found : "");
}

/* SB_OME_X stands for any axis of space. An axis of a custom type takes the channels' place. */
static enum sb_ome_role role_of(const json_t *axis, char letter)
{
    const json_t *type = json_object_get(axis, "type");
    if (sb_zarr_is_unset(type))
        return letter == 't' ? SB_OME_T : letter == 'c' || !letter ? SB_OME_C : SB_OME_X;
    if (sb_zarr_says(type, "space"))
        return SB_OME_X;
    return sb_zarr_says(type, "time") ? SB_OME_T : SB_OME_C;
}

/* Before version 0.3 the axes are not listed, and are always all five. */
static bool assign_roles(const json_t *axes, int count, struct sb_ome_level *level)
{
    if (axes ? json_array_size(axes) != (size_t)count : count != SB_OME_ROLES)
        return false;
    for (int axis = count - 1; axis >= 0; axis--) {
        const json_t *item = json_array_get(axes, axis);
        char letter = letter_of(item);
        int role = axes ? (int)role_of(item, letter) : axis;
        while (role > SB_OME_Z && level->axis[role] >= 0)
            role--;
        if (level->axis[role] >= 0)
            return false;
        level->axis[role] = axis;
        bool keeps_name = role >= SB_OME_Z && letter && strchr("zyx", letter);
        level->geometry.axes[axis] = *(keeps_name ? &letter : &LETTERS[role]);
    }
    /* splitbox gives this name to frames that are neither times nor slices. */
    if (count == 3 && level->axis[SB_OME_C] == 0 && level->axis[SB_OME_T] < 0 &&
        sb_zarr_says(json_object_get(json_array_get(axes, 0), "name"), "q")) {
        level->axis[SB_OME_C] = -1;
        level->axis[SB_OME_Z] = 0;
        level->geometry.axes[0] = 'q';
    }
    return level->axis[SB_OME_Y] >= 0;
}

static const char *unit_of(const json_t *axes, int axis)
{
    return sb_zarr_string(json_object_get(json_array_get(axes, axis), "unit"));
}

/* All sizes are given in the unit of the last axis. OME-Zarr demands a scale even where none is
 * known, so ones without a unit say nothing. */
static void measure_voxels(const json_t *pyramid, const json_t *entry, struct sb_ome_level *level)
{
    const json_t *axes = json_object_get(pyramid, "axes");
    const char *unit = unit_of(axes, level->axis[SB_OME_X]);
    struct sb_geometry *geometry = &level->geometry;
    bool is_known = *unit;
    for (int role = SB_OME_Z; role < SB_OME_ROLES; role++) {
        int axis = level->axis[role];
        if (axis < 0 || !sb_is_spatial(geometry->axes[axis]))
            continue;
        double size = scale_of(entry, axis) * scale_of(pyramid, axis) *
                      sb_unit_factor(unit_of(axes, axis), unit);
        geometry->voxel_size[axis] = size > 0 && isfinite(size) ? size : 0;
        is_known |= size != 1;
    }
    if (!is_known)
        memset(geometry->voxel_size, 0, sizeof geometry->voxel_size);
    sb_name_unit(geometry->unit, unit);
}

/* An image that has a voxel size has a place even at 0, so that a part of it knows its own. */
static void place_level(const json_t *pyramid, const json_t *entry, struct sb_ome_level *level)
{
    struct sb_geometry *geometry = &level->geometry;
    double origin[SB_MAX_AXES] = {0};
    for (int axis = 0; geometry->axes[axis]; axis++) {
        double scale = scale_of(entry, axis) * scale_of(pyramid, axis);
        double size = geometry->voxel_size[axis] > 0 ? geometry->voxel_size[axis] : 1;
        if (geometry->axes[axis] == 't')
            geometry->seconds =
                scale * sb_seconds_in(unit_of(json_object_get(pyramid, "axes"), axis));
        if (scale > 0)
            origin[axis] = transform(pyramid, axis, transform(entry, axis, 0)) * (size / scale);
    }
    sb_place_upright(geometry, origin);
    geometry->has_affine = sb_has_voxel_size(geometry) || sb_is_shifted(geometry);
}

struct sb_ome_level sb_ome_describe_level(const struct sb_zarr_node *image, const char *name,
                                          const struct sb_shape *shape)
{
    const json_t *pyramid = pyramid_of(image), *axes = json_object_get(pyramid, "axes");
    struct sb_ome_level level = {{-1, -1, -1, -1, -1}};
    bool is_image = assign_roles(axes, shape->axes, &level);
    if (!is_image && name)
        return (struct sb_ome_level){0};
    if (!is_image)
        sb_refuse("%s: its OME axes, %s, do not make an image of an array of %s; name that array, "
                  "as in %s:%s/%s",
                  image->title, sb_zarr_quote(axes).text, sb_shape_text(shape).text, image->store,
                  image->name, sb_zarr_string(json_object_get(find_level(image, NULL), "path")));
    if (!name && level.axis[SB_OME_C] >= 0 && shape->length[level.axis[SB_OME_C]] > MOST_CHANNELS)
        sb_refuse("%s: has more than %d channels", image->title, MOST_CHANNELS);
    const json_t *entry = find_level(image, name);
    measure_voxels(pyramid, entry, &level);
    place_level(pyramid, entry, &level);
    return level;
}

/* The group OME lists them. Otherwise they are numbered from 0. */
json_t *sb_ome_list_series(const struct sb_zarr_node *group)
{
    if (group->is_array || !attribute(group, "bioformats2raw.layout"))
        return NULL;
    struct sb_zarr_node ome = sb_zarr_open_node(group, "OME");
    json_t *listed = attribute(&ome, "series");
    bool is_numbered = json_array_size(listed) == 0;
    json_t *paths = is_numbered ? json_array() : json_incref(listed);
    sb_zarr_close_node(&ome);
    for (bool found = is_numbered; found;) {
        char *folder = sb_format("%s/%zu", group->folder, json_array_size(paths));
        found = sb_zarr_is_node(folder);
        if (found)
            json_array_append_new(paths, json_string(basename(folder)));
        free(folder);
    }
    if (json_array_size(paths) > 0)
        return paths;
    json_decref(paths);
    return NULL;
}
