/* Writes NIfTI in one file, plain or inside gzip. Its first axis is the fastest, so the dataset has
 * the axes of the file in reverse. */
#include "src/io/base/flat_output.h"
#include "src/io/base/gzip_output.h"
#include "src/io/base/units.h"
#include "src/io/nifti/format.h"
#include "src/io/nifti/header.h"

#include "src/base/error.h"

/* Where an axis belongs in the file. */
static int rank_of(char axis, bool keeps_order)
{
    if (sb_is_spatial(axis))
        return keeps_order ? 0 : axis - 'x';
    return axis == 't' ? SB_SPATIAL_AXES : SB_SPATIAL_AXES + 1;
}

static void arrange(const struct sb_geometry *geometry, int axes, bool keeps_order, int *order)
{
    int place = axes;
    for (int rank = 0; rank <= SB_SPATIAL_AXES + 1; rank++) {
        for (int axis = 0; axis < axes; axis++) {
            if (rank_of(geometry->axes[axis], keeps_order) == rank)
                order[--place] = axis;
        }
    }
}

/* Space has the first three axes and time the fourth, so axes of length 1 may have to be put in. An
 * axis of no known meaning may stand for space, unless an affine would then misplace it. */
static struct sb_flat_layout layout_of(const struct sb_dataset *array)
{
    const struct sb_geometry *geometry = &array->geometry;
    struct sb_flat_layout layout = {.element = array->element};
    int from[SB_MAX_AXES] = {0}, count = 0;
    for (int axis = array->shape.axes - 1; axis >= 0; axis--) {
        bool is_space = sb_is_spatial(geometry->axes[axis]) || !*geometry->axes ||
                        (geometry->axes[axis] == 'q' && !geometry->has_affine);
        while (!is_space && count < SB_SPATIAL_AXES) {
            from[count] = -1;
            layout.shape.length[count++] = 1;
        }
        from[count] = axis;
        layout.shape.length[count++] = array->shape.length[axis];
    }
    layout.shape.axes = count;
    layout.geometry = sb_pick_axes(geometry, from, count);
    const char *unit = geometry->unit;
    if (strcmp(unit, "meter") != 0 && strcmp(unit, "millimeter") != 0)
        sb_change_unit(&layout.geometry,
                       sb_unit_factor(unit, "millimeter") > 1 ? "millimeter" : "micrometer");
    return layout;
}

static int64_t header_bytes(const struct sb_dataset *array)
{
    struct sb_flat_layout layout = layout_of(array);
    char header[SB_NIFTI_ROOM];
    return sb_make_nifti_header(&layout, header);
}

static void check_array(const char *path, const struct sb_dataset *array)
{
    if (array->shape.axes < 1 || array->shape.axes > SB_NIFTI_AXES ||
        layout_of(array).shape.axes > SB_NIFTI_AXES)
        sb_refuse("%s: NIfTI has 1 to 7 axes, of which three are for space, and the array has %d",
                  path, array->shape.axes);
    if (array->element == SB_BOOL || array->element == SB_FLOAT16)
        sb_refuse("%s: NIfTI has no %s; choose another type with --dtype", path,
                  sb_elements[array->element].name);
    if (header_bytes(array) == 0)
        sb_refuse("%s: is NIfTI, " SB_WITHOUT_NIFTI, path);
}

static const char *caveat(const struct sb_dataset *array)
{
    struct sb_flat_layout layout = layout_of(array);
    const struct sb_geometry *geometry = &layout.geometry;
    if (*geometry->unit && !sb_unit_symbol(geometry->unit))
        return "NIfTI has no such unit, so the voxel size is written without one";
    bool lacks_size = false;
    for (int axis = 0; axis < sb_min(layout.shape.axes, SB_SPATIAL_AXES); axis++)
        lacks_size |= geometry->voxel_size[axis] == 0 && layout.shape.length[axis] > 1;
    return lacks_size && sb_has_voxel_size(geometry) && !geometry->has_affine
               ? "one side of a voxel is unknown, and is written as 1; --voxel-size gives it"
               : NULL;
}

static void write_headers(FILE *file, const struct sb_dataset *array)
{
    struct sb_flat_layout layout = layout_of(array);
    char header[SB_NIFTI_ROOM];
    fwrite(header, sb_make_nifti_header(&layout, header), 1, file);
}

static void add(struct sb_output *output, int dataset)
{
    sb_flat_add_at(output, dataset, header_bytes(output->datasets), write_headers);
}

static int64_t plain_bytes(const struct sb_dataset *array)
{
    return header_bytes(array) + sb_dataset_bytes(array);
}

static void write_headers_for_gzip(FILE *file, const struct sb_dataset *array)
{
    fseeko(file, sb_gzip_lead(plain_bytes(array)), SEEK_SET);
    write_headers(file, array);
}

static void add_for_gzip(struct sb_output *output, int dataset)
{
    const struct sb_dataset *array = output->datasets;
    sb_flat_add_at(output, dataset, sb_gzip_lead(plain_bytes(array)) + header_bytes(array),
                   write_headers_for_gzip);
}

static void finish_gzip(struct sb_output *output)
{
    sb_gzip_in_place(output, plain_bytes(output->datasets));
}

#define BOTH_WRITERS                                                                               \
    .traits = {.lacks = 1U << SB_BOOL | 1U << SB_FLOAT16,                                          \
               .regroups = true,                                                                   \
               .reverses_axes = true,                                                              \
               .arrange = arrange,                                                                 \
               .caveat = caveat},                                                                  \
    .check = check_array, SB_FLAT_OPERATIONS

const struct sb_writer sb_nifti_writer = {BOTH_WRITERS, .add = add, .finish = sb_flat_finish};
const struct sb_writer sb_nifti_gzip_writer = {BOTH_WRITERS, .add = add_for_gzip,
                                               .finish = finish_gzip};
