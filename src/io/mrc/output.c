/* Writes MRC2014, with no extended header. */
#include <math.h>

#include "src/base/world.h"
#include "src/io/base/flat_output.h"
#include "src/io/base/placement.h"
#include "src/io/base/planes.h"
#include "src/io/base/shared_file.h"
#include "src/io/base/units.h"
#include "src/io/mrc/cell.h"
#include "src/io/mrc/format.h"
#include "src/io/mrc/header.h"
#include "src/io/mrc/statistics.h"

/* SB_MRC_MODES if there is none. */
static int32_t mode_of(enum sb_element element)
{
    int32_t mode = 0;
    while (mode < SB_MRC_MODES && sb_mrc_element(mode) != element)
        mode++;
    return mode;
}

static void check_array(const char *path, const struct sb_dataset *array)
{
    const struct sb_shape *shape = &array->shape;
    if (shape->axes < 2 || shape->axes > 4)
        sb_refuse("%s: MRC has 2 to 4 axes, and the array is %s", path, sb_shape_text(shape).text);
    if (mode_of(array->element) == SB_MRC_MODES)
        sb_refuse("%s: MRC has no %s; choose int8, int16, uint16, float16, float32 or complex64 "
                  "with --dtype",
                  path, sb_elements[array->element].name);
    if (sb_max(shape->length[shape->axes - 1], shape->length[shape->axes - 2]) > INT32_MAX ||
        sb_product(shape->length, shape->axes - 2) > INT32_MAX)
        sb_refuse("%s: MRC has under 2^31 columns, rows and sections, and the array is %s", path,
                  sb_shape_text(shape).text);
}

/* In angstroms. A size without a unit is taken to be in those, and one of a strange unit is lost.
 */
static struct sb_geometry in_angstroms(struct sb_geometry geometry)
{
    if (*geometry.unit && !sb_change_unit(&geometry, "angstrom"))
        sb_forget_grid(&geometry);
    return geometry;
}

static struct sb_geometry planes_of(const struct sb_dataset *array)
{
    return in_angstroms(sb_as_planes(&array->geometry, array->shape.axes));
}

static const char *caveat(const struct sb_dataset *array)
{
    const struct sb_geometry *geometry = &array->geometry;
    if (*geometry->unit && !sb_unit_symbol(geometry->unit))
        return "MRC has only angstroms, so a voxel size in this unit is left out";
    if (!*geometry->unit && sb_has_voxel_size(geometry))
        return "the voxel size has no unit, and is taken as angstroms; --voxel-unit names one";
    return array->shape.axes == 4 && planes_of(array).axes[0] == 'z'
               ? "MRC has z as its third axis from the end; --axes reorders them"
               : NULL;
}

/* Three axes are a volume unless the first is known not to be z, or the name says otherwise. */
static bool is_a_volume(const char *path, const struct sb_dataset *array)
{
    if (array->shape.axes != 3)
        return array->shape.axes == 4;
    bool is_stack = strcasecmp(strrchr(path, '.'), ".mrcs") == 0;
    return array->shape.length[0] == 1 ||
           (!is_stack && (planes_of(array).axes[0] == 'z' || !*array->geometry.axes));
}

/* A volume may have x, y and z in any order. */
static bool names_axes(const char *path, const struct sb_dataset *array)
{
    const struct sb_geometry *geometry = &array->geometry;
    return is_a_volume(path, array) && *geometry->axes &&
           strspn(geometry->axes + array->shape.axes - 3, "xyz") == 3;
}

static const char *affine_caveat(const char *path, const struct sb_dataset *array)
{
    struct sb_geometry geometry = in_angstroms(array->geometry);
    if (!names_axes(path, array) || !geometry.has_affine)
        return sb_affine_caveat(path, array);
    return sb_mrc_can_place(&geometry) ? NULL : sb_turned_caveat;
}

/* The statistics are marked as undetermined, which MRC does by their order and sign. */
static struct sb_mrc_header header_of(const char *path, const struct sb_dataset *array)
{
    bool is_volume = is_a_volume(path, array), is_named = names_axes(path, array);
    struct sb_geometry geometry = is_named ? in_angstroms(array->geometry) : planes_of(array);
    int axes = array->shape.axes;
    const int64_t *end = array->shape.length + axes;
    bool has_z = is_named || (axes > 2 && geometry.axes[axes - 3] == 'z');
    int32_t sections = (int32_t)sb_product(array->shape.length, axes - 2);
    uint8_t stamp = SB_BIG_ENDIAN ? SB_MRC_BIG_ENDIAN : SB_MRC_LITTLE_ENDIAN;
    struct sb_mrc_header header = {
        .n = {(int32_t)end[-1], (int32_t)end[-2], sections},
        .mode = mode_of(array->element),
        .m = {(int32_t)end[-1], (int32_t)end[-2], is_volume ? (int32_t)end[-3] : 1},
        .cellb = {90, 90, 90},
        .map = {1, 2, 3},
        .dmax = -1,
        .dmean = -2,
        .ispg = axes == 4   ? SB_MRC_VOLUMES
                : is_volume ? SB_MRC_VOLUME
                            : SB_MRC_IMAGES,
        .nversion = SB_MRC_2014 + 1,
        .magic = {'M', 'A', 'P', ' '},
        .machst = {stamp, stamp},
        .rms = -1,
    };
    for (int i = 0; i < (has_z ? 3 : 2); i++) {
        int axis = axes - 1 - i, side = sb_row_of(geometry.axes[axis]);
        header.map[i] = side + 1;
        if (is_named)
            header.m[side] = (int32_t)array->shape.length[axis];
        header.cella[side] = (float)(geometry.voxel_size[axis] * header.m[side]);
    }
    if (is_named && sb_mrc_can_place(&geometry))
        sb_mrc_write_place(&header, &geometry);
    return header;
}

/* Readers check the deviation in the type of the elements. It is left undetermined where that sum
 * would overflow or drown in rounding. */
static void set_statistics(struct sb_mrc_header *header, struct sb_statistics found,
                           enum sb_element element)
{
    if (!isfinite(found.mean))
        return;
    header->dmin = (float)found.least;
    header->dmax = (float)found.most;
    header->dmean = (float)found.mean;
    double deviation = sqrt(found.squares / found.count);
    if (element != SB_FLOAT16 && found.squares < 1e37 && deviation > 1e-5 * fabs(found.mean))
        header->rms = (float)deviation;
}

/* The header is written last. */
static void leave_room(FILE *file, const struct sb_dataset *array)
{
    (void)file, (void)array;
}

static void add(struct sb_output *output, int dataset)
{
    sb_flat_add_at(output, dataset, sizeof(struct sb_mrc_header), leave_room);
}

static void finish(struct sb_output *output)
{
    const struct sb_dataset *array = output->datasets;
    struct sb_mrc_header header = header_of(output->destination->path, array);
    if (array->element != SB_COMPLEX64)
        set_statistics(&header, sb_output_statistics(output), array->element);
    if (sb_world()->rank == 0)
        sb_flat_check(output,
                      sb_write_at(output->destination->descriptor, &header, sizeof header, 0));
    sb_flat_finish(output);
}

const struct sb_writer sb_mrc_writer = {
    .traits = {.lacks = 1U << SB_BOOL | 1U << SB_UINT8,
               .regroups = true,
               .has_planes = true,
               .caveat = caveat,
               .affine_caveat = affine_caveat,
               .names_axes = names_axes},
    .check = check_array,
    .add = add,
    SB_FLAT_OPERATIONS,
    .finish = finish,
};
