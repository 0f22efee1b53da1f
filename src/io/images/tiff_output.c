/* Writes a TIFF file for ImageJ. */
#include <inttypes.h>
#include <string.h>

#include "src/base/error.h"
#include "src/io/base/flat_output.h"
#include "src/io/base/planes.h"
#include "src/io/base/units.h"
#include "src/io/images/format.h"
#include "src/io/images/tiff_headers.h"

static void check_array(const char *path, const struct sb_dataset *array)
{
    const struct sb_element_info *element = &sb_elements[array->element];
    if (array->shape.axes < 2 || array->shape.axes > 4)
        sb_refuse("%s: a TIFF has 2 to 4 axes, and the array is %s", path,
                  sb_shape_text(&array->shape).text);
    if (element->kind == 'c')
        sb_refuse("%s: a TIFF for ImageJ cannot be complex; write .h5 or .npy", path);
    if (sb_tiff_writer.traits.lacks >> array->element & 1 ||
        (element->kind != 'f' && element->bytes == 8))
        sb_refuse("%s: ImageJ has no %s; choose another type with --dtype", path, element->name);
    if (sb_plane_bytes(array) > INT32_MAX)
        sb_refuse("%s: a frame has %s, and ImageJ's limit is 2 GiB; write .h5 or .npy", path,
                  sb_bytes_text(sb_plane_bytes(array)).text);
}

static bool is_in_imagej_order(const struct sb_geometry *planes)
{
    const char *rest = "tzcyx";
    for (const char *axis = planes->axes; rest && *axis; axis++)
        rest = strchr(rest, *axis);
    return rest;
}

static struct sb_geometry planes_of(const struct sb_dataset *array)
{
    struct sb_geometry planes = sb_as_planes(&array->geometry, array->shape.axes);
    if (!is_in_imagej_order(&planes)) {
        memcpy(planes.axes, "tzyx", sizeof "tzyx");
        planes.voxel_size[0] = planes.seconds = 0;
    }
    if (sb_size_along(&planes, 'x') > 0 && !sb_suits_resolution(sb_size_along(&planes, 'x')))
        sb_change_unit(&planes, "micrometer");
    return planes;
}

static const char *caveat(const struct sb_dataset *array)
{
    struct sb_geometry planes = sb_as_planes(&array->geometry, array->shape.axes);
    if (!is_in_imagej_order(&planes))
        return "ImageJ needs the order t, z, c, so it will take the first two axes for t and z; "
               "--axes reorders them, and an .ome.tif holds any order";
    planes = planes_of(array);
    double height = sb_size_along(&planes, 'y'), width = sb_size_along(&planes, 'x');
    return height + width > 0 && !(sb_suits_resolution(height) && sb_suits_resolution(width))
               ? "ImageJ cannot hold this size of a pixel, which is left out; an .ome.tif can"
               : NULL;
}

/* The unit is UTF-8 of up to three bytes a character, and ImageJ takes only ASCII. */
static void append_unit(struct sb_text *text, const char *unit)
{
    if (strcmp(unit, "micrometer") == 0)
        unit = "micron";
    else if (sb_unit_symbol(unit) && strcmp(unit, "inch") != 0)
        unit = sb_unit_symbol(unit);
    sb_append(text, "unit=");
    for (const unsigned char *at = (const unsigned char *)unit; *at;) {
        unsigned code = *at & (*at >= 0xe0 ? 0x0f : *at >= 0xc0 ? 0x1f : 0x7f);
        for (at++; *at >> 6 == 2; at++)
            code = code << 6 | (*at & 63);
        sb_append(text, code < 0x80 && code != '\\' ? "%c" : "\\u%04X", code);
    }
    sb_append(text, "\n");
}

/* A spacing of 0 says that it is unknown, where none at all would mean 1. */
static struct sb_text describe(const struct sb_geometry *planes, const struct sb_shape *shape)
{
    struct sb_text text = {"ImageJ=1.11a\n"};
    sb_append(&text, "images=%" PRId64 "\n", sb_product(shape->length, shape->axes - 2));
    for (int axis = 0; axis < shape->axes - 2; axis++) {
        char name = planes->axes[axis];
        sb_append(&text, "%s=%" PRId64 "\n",
                  name == 't'   ? "frames"
                  : name == 'z' ? "slices"
                                : "channels",
                  shape->length[axis]);
    }
    if (shape->axes > 3)
        sb_append(&text, "hyperstack=true\n");
    if (planes->seconds > 0 && strchr(planes->axes, 't'))
        sb_append(&text, "finterval=%s\n", sb_real_text(planes->seconds, SB_DOUBLE).text);
    if (!sb_has_voxel_size(planes))
        return text;
    if (*planes->unit)
        append_unit(&text, planes->unit);
    if (strchr(planes->axes, 'z'))
        sb_append(&text, "spacing=%s\n", sb_real_text(sb_size_along(planes, 'z'), SB_DOUBLE).text);
    return text;
}

/* Where offsets would pass 32 bits, ImageJ's own files too have only the first directory. */
static void write_headers(FILE *file, const struct sb_dataset *array)
{
    struct sb_geometry planes = planes_of(array);
    struct sb_text description = describe(&planes, &array->shape);
    struct sb_tiff_headers headers = {
        array, description.text, {sb_size_along(&planes, 'x'), sb_size_along(&planes, 'y')}};
    sb_write_tiff_headers(file, &headers);
}

static void add(struct sb_output *output, int dataset)
{
    sb_flat_add(output, dataset, write_headers);
}

const struct sb_writer sb_tiff_writer = {
    .traits = {SB_TIFF_TRAITS, .lacks = 1U << SB_BOOL | 1U << SB_INT8 | 1U << SB_FLOAT16,
               .caveat = caveat},
    .check = check_array,
    .add = add,
    SB_FLAT_OPERATIONS,
    .finish = sb_flat_finish,
};
