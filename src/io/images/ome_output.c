/* Writes OME-TIFF in one file. Its XML holds no text of the user's. */
#include <ctype.h>
#include <inttypes.h>

#include "src/base/error.h"
#include "src/io/base/flat_output.h"
#include "src/io/base/planes.h"
#include "src/io/base/units.h"
#include "src/io/images/format.h"
#include "src/io/images/tiff_headers.h"

#define SCHEMA "http://www.openmicroscopy.org/Schemas/OME/2016-06"

/* The schema lets the channels go unlisted, as they do if there are more than this. */
enum { CHANNELS_TO_LIST = 32 };

static const char *const types[SB_ELEMENTS] = {
    [SB_INT8] = "int8",         [SB_UINT8] = "uint8",
    [SB_INT16] = "int16",       [SB_UINT16] = "uint16",
    [SB_INT32] = "int32",       [SB_UINT32] = "uint32",
    [SB_FLOAT32] = "float",     [SB_FLOAT64] = "double",
    [SB_COMPLEX64] = "complex", [SB_COMPLEX128] = "double-complex",
};

static void check_array(const char *path, const struct sb_dataset *array)
{
    const struct sb_shape *shape = &array->shape;
    if (shape->axes < 2 || shape->axes > 5)
        sb_refuse("%s: OME-TIFF has 2 to 5 axes, and the array is %s", path,
                  sb_shape_text(shape).text);
    if (!types[array->element])
        sb_refuse("%s: OME-TIFF has no %s; choose another type with --dtype", path,
                  sb_elements[array->element].name);
    if (sb_max(shape->length[shape->axes - 1], shape->length[shape->axes - 2]) > INT32_MAX ||
        sb_product(shape->length, shape->axes - 2) > INT32_MAX)
        sb_refuse("%s: OME-TIFF has under 2^31 columns, rows and planes, and the array is %s", path,
                  sb_shape_text(shape).text);
}

static const char *caveat(const struct sb_dataset *array)
{
    const struct sb_geometry *geometry = &array->geometry;
    if (!sb_has_voxel_size(geometry) || sb_unit_symbol(geometry->unit))
        return NULL;
    return *geometry->unit
               ? "OME has no such unit, so the voxel size is left out"
               : "the voxel size has no unit, and is taken as micrometers; --voxel-unit names one";
}

static void append_size(struct sb_text *xml, const struct sb_geometry *planes, char axis)
{
    const char *symbol = sb_unit_symbol(*planes->unit ? planes->unit : "micrometer");
    double size = sb_size_along(planes, axis);
    if (!symbol || size == 0)
        return;
    sb_append(xml, " PhysicalSize%c=\"%s\" PhysicalSize%cUnit=\"%s\"", toupper(axis),
              sb_real_text(size, SB_DOUBLE).text, toupper(axis), symbol);
}

static struct sb_text describe(const struct sb_dataset *array)
{
    const struct sb_shape *shape = &array->shape;
    struct sb_geometry planes = sb_as_planes(&array->geometry, shape->axes);
    struct sb_text xml = {"<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<OME xmlns=\"" SCHEMA
                          "\" Creator=\"splitbox\"><Image ID=\"Image:0\"><Pixels ID=\"Pixels:0\" "
                          "DimensionOrder=\""};
    for (int axis = shape->axes - 1; axis >= 0; axis--)
        sb_append(&xml, "%c", toupper(planes.axes[axis]));
    for (const char *axis = "zct"; *axis; axis++) {
        if (!strchr(planes.axes, *axis))
            sb_append(&xml, "%c", toupper(*axis));
    }
    sb_append(&xml, "\" Type=\"%s\" BigEndian=\"%s\"", types[array->element],
              SB_BIG_ENDIAN ? "true" : "false");
    for (const char *axis = "xyzct"; *axis; axis++) {
        sb_append(&xml, " Size%c=\"%" PRId64 "\"", toupper(*axis),
                  sb_length_along(&planes, shape, *axis));
        append_size(&xml, &planes, *axis);
    }
    if (planes.seconds > 0 && strchr(planes.axes, 't'))
        sb_append(&xml, " TimeIncrement=\"%s\" TimeIncrementUnit=\"s\"",
                  sb_real_text(planes.seconds, SB_DOUBLE).text);
    sb_append(&xml, ">");
    int64_t channels = sb_length_along(&planes, shape, 'c');
    for (int i = 0; channels <= CHANNELS_TO_LIST && i < channels; i++)
        sb_append(&xml, "<Channel ID=\"Channel:0:%d\" SamplesPerPixel=\"1\"/>", i);
    sb_append(&xml, "<TiffData IFD=\"0\" PlaneCount=\"%" PRId64 "\"/></Pixels></Image></OME>",
              sb_product(shape->length, shape->axes - 2));
    return xml;
}

static void write_headers(FILE *file, const struct sb_dataset *array)
{
    struct sb_text xml = describe(array);
    sb_write_tiff_headers(file, &(struct sb_tiff_headers){array, xml.text, .may_be_big = true});
}

static void add(struct sb_output *output, int dataset)
{
    sb_flat_add(output, dataset, write_headers);
}

const struct sb_writer sb_ome_tiff_writer = {
    .traits = {SB_TIFF_TRAITS, .lacks = 1U << SB_BOOL | 1U << SB_FLOAT16, .caveat = caveat},
    .check = check_array,
    .add = add,
    SB_FLAT_OPERATIONS,
    .finish = sb_flat_finish,
};
