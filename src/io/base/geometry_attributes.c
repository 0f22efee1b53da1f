#include "src/io/base/geometry_attributes.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>

#include "src/io/base/placement.h"
#include "src/io/base/units.h"

/* What may stand between the items of a list, which may be nested. */
static const char SEPARATORS[] = " ,:[]\"\n";

enum { ABSENT = 0, UNFIT = -1 };

/* Returns how many numbers the attribute has, or one of the two above. */
static int read_numbers(struct sb_array_file *file, const char *name, double *numbers, int most)
{
    char *text = file->attribute(file, name);
    if (!text)
        return ABSENT;
    int count = 0;
    char *at = text + strspn(text, SEPARATORS);
    for (char *end = NULL; *at && count < most; at = end + strspn(end, SEPARATORS)) {
        numbers[count++] = strtod(at, &end);
        if (end == at)
            break;
    }
    count = *at || count == 0 ? UNFIT : count;
    free(text);
    return count;
}

/* A whole number from 1 to `most`, or else 0. */
static int64_t read_count(struct sb_array_file *file, const char *name, int64_t most)
{
    double number = 0;
    bool is_count = read_numbers(file, name, &number, 1) == 1 && number >= 1 &&
                    number <= (double)most && number == floor(number);
    return is_count ? (int64_t)number : 0;
}

/* Returns false if there is such an attribute, and it is not one known letter for each axis. */
static bool read_axes(struct sb_array_file *file)
{
    char *text = file->attribute(file, "axes"), letters[SB_MAX_AXES + 1] = "";
    if (!text)
        return true;
    int count = 0;
    bool fits = true;
    for (const char *at = text; fits && *(at += strspn(at, SEPARATORS)); at++) {
        char letter = (char)tolower((unsigned char)*at);
        fits = count < file->shape.axes &&
               (letter == 'q' || (strchr("tczyx", letter) && !strchr(letters, letter)));
        if (fits)
            letters[count++] = letter;
    }
    free(text);
    fits &= count == file->shape.axes;
    if (fits)
        memcpy(file->geometry.axes, letters, sizeof letters);
    return fits;
}

static void read_frames(struct sb_array_file *file)
{
    struct sb_geometry *geometry = &file->geometry;
    if (geometry->axes[0] != 'z' || strchr(geometry->axes, 't') ||
        file->shape.axes == SB_MAX_AXES || file->fortran_order)
        return;
    int64_t frames = sb_min(file->shape.length[0], SB_MAX_ELEMENTS);
    geometry->slices = read_count(file, "slices_per_time", frames);
    geometry->times = geometry->slices ? 0 : read_count(file, "times_per_slice", frames);
}

/* One number stands for all spatial axes. Without names, those are the last axes. */
static bool read_sizes(struct sb_array_file *file, bool may_name_axes)
{
    struct sb_geometry *geometry = &file->geometry;
    double sizes[SB_SPATIAL_AXES];
    int count = read_numbers(file, "voxel_size", sizes, SB_SPATIAL_AXES), axes[SB_SPATIAL_AXES];
    if (count == ABSENT || count == UNFIT || count > file->shape.axes)
        return count == ABSENT;
    if (!*geometry->axes && may_name_axes)
        sb_name_last_axes(geometry, file->shape.axes,
                          count > 1 ? count : (int)sb_min(file->shape.axes, SB_SPATIAL_AXES));
    int spatial = sb_spatial_axes(geometry, axes);
    if (spatial == 0 || (count != spatial && count != 1))
        return false;
    for (int i = 0; i < spatial; i++)
        geometry->voxel_size[axes[i]] = sizes[count > 1 ? i : 0];
    return true;
}

static bool read_affine(struct sb_array_file *file)
{
    struct sb_geometry *geometry = &file->geometry;
    double numbers[4 * 4];
    int count = read_numbers(file, "affine", numbers, SB_LENGTH(numbers));
    if (count != SB_LENGTH(numbers) || !strpbrk(geometry->axes, "zyx"))
        return count == ABSENT;
    for (int i = 0; i < count; i++) {
        if (i < 3 * 4 ? !isfinite(numbers[i]) : numbers[i] != (i == count - 1))
            return false;
    }
    memcpy(geometry->affine, numbers, sizeof numbers);
    geometry->has_affine = true;
    geometry->affine_code = (int)read_count(file, "affine_code", INT16_MAX);
    return true;
}

/* Whether the attributes give the spatial axes and the sizes that the format itself has given. */
static bool attributes_agree(struct sb_array_file *file)
{
    const struct sb_geometry *geometry = &file->geometry;
    double sizes[SB_SPATIAL_AXES];
    int axes[SB_SPATIAL_AXES], spatial = sb_spatial_axes(geometry, axes);
    char *names = file->attribute(file, "axes");
    bool agree = names && read_numbers(file, "voxel_size", sizes, SB_SPATIAL_AXES) == spatial;
    const char *name = names;
    for (int i = 0; agree && i < spatial; i++, name++) {
        name += strcspn(name, "zyx");
        agree = *name == geometry->axes[axes[i]] && sizes[i] == geometry->voxel_size[axes[i]];
    }
    free(names);
    return agree;
}

/* OME-Zarr has sizes and an origin of its own, and no place but the attributes for the rest of an
 * affine. That is out of date if another program has moved the image. */
static void complete_affine(struct sb_array_file *file)
{
    const struct sb_geometry own = file->geometry;
    read_affine(file);
    for (int axis = 0; own.has_affine && own.axes[axis]; axis++) {
        if (sb_origin_along(&own, axis) != sb_origin_along(&file->geometry, axis))
            file->geometry = own;
    }
}

const char *sb_read_geometry(struct sb_array_file *file)
{
    struct sb_geometry *geometry = &file->geometry;
    sb_tidy_geometry(geometry);
    if (!file->attribute)
        return NULL;
    if (sb_has_voxel_size(geometry) || sb_frames_together(geometry)) {
        if (attributes_agree(file))
            complete_affine(file);
        return NULL;
    }
    bool axes_fit = read_axes(file), sizes_fit = read_sizes(file, axes_fit);
    bool affine_fits = read_affine(file);
    read_frames(file);
    double seconds = 0;
    if (geometry->seconds == 0 && read_numbers(file, "seconds_per_time", &seconds, 1) == 1)
        geometry->seconds = seconds;
    char *unit = file->attribute(file, "voxel_unit");
    sb_name_unit(geometry->unit, unit ? unit : "");
    free(unit);
    sb_tidy_geometry(geometry);

    if (!sizes_fit && !axes_fit && !*geometry->axes)
        return "its attribute axes is not one of the letters t, c, z, y, x and q for each axis, so "
               "its voxel_size is ignored; --voxel-size gives one";
    if (!sizes_fit)
        return "its attribute voxel_size is not one number for each spatial axis, and is ignored; "
               "--voxel-size gives one";
    return affine_fits ? NULL
                       : "its attribute affine is not a 4 x 4 affine of axes that have names, and "
                         "is ignored";
}

void sb_write_geometry(struct sb_output *output, const struct sb_dataset *dataset)
{
    const struct sb_geometry *geometry = &dataset->geometry;
    if (!output->writer->set_attribute || !*geometry->axes)
        return;
    double sizes[SB_SPATIAL_AXES];
    int axes[SB_SPATIAL_AXES], spatial = sb_spatial_axes(geometry, axes);
    for (int i = 0; i < spatial; i++)
        sizes[i] = geometry->voxel_size[axes[i]];
    int64_t code = geometry->affine_code;

    const struct {
        bool is_known;
        struct sb_attribute attribute;
    } all[] = {
        {true, {"axes", geometry->axes}},
        {geometry->slices > 0, {"slices_per_time", NULL, SB_INT64, &geometry->slices, 1}},
        {geometry->times > 0, {"times_per_slice", NULL, SB_INT64, &geometry->times, 1}},
        {sb_has_voxel_size(geometry), {"voxel_size", NULL, SB_FLOAT64, sizes, spatial}},
        {*geometry->unit != '\0', {"voxel_unit", geometry->unit}},
        {geometry->seconds > 0, {"seconds_per_time", NULL, SB_FLOAT64, &geometry->seconds, 1}},
        {geometry->has_affine, {"affine", NULL, SB_FLOAT64, geometry->affine, 4 * 4, .rows = 4}},
        {geometry->has_affine && code > 0, {"affine_code", NULL, SB_INT64, &code, 1}},
    };
    for (int i = 0; i < SB_LENGTH(all); i++) {
        if (all[i].is_known)
            output->writer->set_attribute(output, dataset->name, &all[i].attribute);
    }
}
