/* Of nifticlib, this file uses only the structs of the headers, their byte swapping and the
 * quaternions. The library's own readers depend on a file's name, print their errors, and silently
 * change bad lengths. */
#include <math.h>
#include <nifti2_io.h>
#include <string.h>
#include <zlib.h>

#include "src/base/error.h"
#include "src/io/base/units.h"
#include "src/io/nifti/header.h"

_Static_assert(sizeof(nifti_1_header) == SB_NIFTI_1_BYTES, "the header must be packed");
_Static_assert(sizeof(nifti_2_header) == SB_NIFTI_2_BYTES, "the header must be packed");

enum { EXTENSION_FLAG_BYTES = 4, LAST_SPACE = 5 };

static const int datatypes[SB_ELEMENTS] = {
    [SB_INT8] = DT_INT8,       [SB_UINT8] = DT_UINT8,         [SB_INT16] = DT_INT16,
    [SB_UINT16] = DT_UINT16,   [SB_INT32] = DT_INT32,         [SB_UINT32] = DT_UINT32,
    [SB_INT64] = DT_INT64,     [SB_UINT64] = DT_UINT64,       [SB_FLOAT32] = DT_FLOAT32,
    [SB_FLOAT64] = DT_FLOAT64, [SB_COMPLEX64] = DT_COMPLEX64, [SB_COMPLEX128] = DT_COMPLEX128,
};

static SB_NORETURN void refuse_header(const char *path)
{
    sb_refuse("%s: the NIfTI header is damaged or cut short", path);
}

static enum sb_element element_of(const char *path, int datatype)
{
    for (enum sb_element element = 0; datatype != DT_UNKNOWN && element < SB_ELEMENTS; element++) {
        if (datatypes[element] == datatype)
            return element;
    }
    sb_refuse("%s: holds elements of type %s, and splitbox reads " SB_READABLE_ELEMENTS, path,
              nifti_datatype_string(datatype));
}

/* The fields that splitbox needs, in the wider types of version 2. */
static nifti_2_header widen(const nifti_1_header *narrow)
{
    nifti_2_header wide = {
        .datatype = narrow->datatype,
        .vox_offset = fabsf(narrow->vox_offset) < 0x1p48F ? (int64_t)narrow->vox_offset : -1,
        .scl_slope = narrow->scl_slope,
        .scl_inter = narrow->scl_inter,
        .xyzt_units = narrow->xyzt_units,
        .qform_code = narrow->qform_code,
        .sform_code = narrow->sform_code,
        .quatern_b = narrow->quatern_b,
        .quatern_c = narrow->quatern_c,
        .quatern_d = narrow->quatern_d,
        .qoffset_x = narrow->qoffset_x,
        .qoffset_y = narrow->qoffset_y,
        .qoffset_z = narrow->qoffset_z,
    };
    memcpy(wide.magic, narrow->magic, sizeof narrow->magic);
    for (int i = 0; i <= SB_NIFTI_AXES; i++) {
        wide.dim[i] = narrow->dim[i];
        wide.pixdim[i] = narrow->pixdim[i];
    }
    for (int i = 0; i < 4; i++) {
        wide.srow_x[i] = narrow->srow_x[i];
        wide.srow_y[i] = narrow->srow_y[i];
        wide.srow_z[i] = narrow->srow_z[i];
    }
    return wide;
}

static struct sb_shape shape_of(const char *path, const nifti_2_header *fields)
{
    if (fields->dim[0] < 1 || fields->dim[0] > SB_NIFTI_AXES)
        refuse_header(path);
    struct sb_shape shape = {.axes = (int)fields->dim[0]};
    for (int axis = 0; axis < shape.axes; axis++) {
        shape.length[axis] = fields->dim[axis + 1];
        if (shape.length[axis] < 0)
            refuse_header(path);
    }
    return shape;
}

static bool is_space(int code)
{
    return code > NIFTI_XFORM_UNKNOWN && code <= LAST_SPACE;
}

/* As nibabel chooses: the sform, or else the qform, or else a grid round the origin whose x points
 * to the left. */
static void find_affine(const nifti_2_header *fields, struct sb_geometry *geometry)
{
    double(*affine)[4] = geometry->affine;
    double sizes[SB_SPATIAL_AXES];
    for (int i = 0; i < SB_SPATIAL_AXES; i++)
        sizes[i] = fields->pixdim[i + 1] != 0 ? fabs(fields->pixdim[i + 1]) : 1;
    if (is_space(fields->sform_code)) {
        geometry->affine_code = fields->sform_code;
        memcpy(affine[0], fields->srow_x, sizeof affine[0]);
        memcpy(affine[1], fields->srow_y, sizeof affine[1]);
        memcpy(affine[2], fields->srow_z, sizeof affine[2]);
    } else if (is_space(fields->qform_code)) {
        geometry->affine_code = fields->qform_code;
        nifti_dmat44 qform =
            nifti_quatern_to_dmat44(fields->quatern_b, fields->quatern_c, fields->quatern_d,
                                    fields->qoffset_x, fields->qoffset_y, fields->qoffset_z,
                                    sizes[0], sizes[1], sizes[2], fields->pixdim[0] == -1 ? -1 : 1);
        memcpy(affine, qform.m, sizeof qform.m);
    } else {
        for (int i = 0; i < SB_SPATIAL_AXES; i++) {
            bool is_there = i < fields->dim[0];
            affine[i][i] = (i == 0 ? -1 : 1) * (is_there ? sizes[i] : 1);
            affine[i][3] = is_there ? affine[i][i] * (1 - (double)fields->dim[i + 1]) / 2 : 0;
        }
    }
    affine[3][3] = 1;
    geometry->has_affine = true;
}

static struct sb_geometry geometry_of(const nifti_2_header *fields)
{
    struct sb_geometry geometry = {0};
    for (int axis = 0; axis < sb_clamp(fields->dim[0], 0, SB_NIFTI_AXES); axis++) {
        geometry.axes[axis] = "xyztqqq"[axis];
        geometry.voxel_size[axis] = fields->pixdim[axis + 1];
    }
    int space = XYZT_TO_SPACE(fields->xyzt_units), time = XYZT_TO_TIME(fields->xyzt_units);
    if (space >= NIFTI_UNITS_METER && space <= NIFTI_UNITS_MICRON)
        sb_name_unit(geometry.unit, nifti_units_string(space));
    if (time == NIFTI_UNITS_SEC || time == NIFTI_UNITS_MSEC || time == NIFTI_UNITS_USEC)
        geometry.seconds = fields->pixdim[4] / pow(1000, (double)time / NIFTI_UNITS_SEC - 1);
    find_affine(fields, &geometry);
    sb_tidy_geometry(&geometry);
    return geometry;
}

struct sb_nifti_header sb_parse_nifti_header(const char *path, const char *bytes, int64_t count)
{
    union {
        nifti_1_header one;
        nifti_2_header two;
    } stored = {0};
    memcpy(&stored, bytes, sb_min(count, sizeof stored));
    nifti_set_debug_level(0);
    int version = nifti_header_version((const char *)&stored, count);
    int size = version == 1 ? SB_NIFTI_1_BYTES : SB_NIFTI_2_BYTES;
    if (version < 1 || count < size)
        refuse_header(path);
    bool swapped = stored.one.sizeof_hdr != size;
    if (swapped)
        swap_nifti_header(&stored, version);

    nifti_2_header fields = version == 1 ? widen(&stored.one) : stored.two;
    if (!NIFTI_ONEFILE(fields))
        sb_refuse("%s: is the header of a .hdr and .img pair; save the two as one .nii", path);
    bool is_scaled = fields.scl_slope != 0 && isfinite(fields.scl_slope);
    if (fields.vox_offset < 0 || fields.vox_offset > SB_MAX_ELEMENTS ||
        (is_scaled && !isfinite(fields.scl_inter)))
        refuse_header(path);
    struct sb_flat_layout layout = {
        .shape = shape_of(path, &fields),
        .element = element_of(path, fields.datatype),
        .swapped = swapped,
        .offset = sb_max(fields.vox_offset, size + EXTENSION_FLAG_BYTES),
        .fortran_order = true,
        .geometry = geometry_of(&fields),
    };
    return (struct sb_nifti_header){version, layout, is_scaled ? fields.scl_slope : 1,
                                    is_scaled ? fields.scl_inter : 0};
}

/* Without an affine, each axis points along the one of space that it is named after. */
static nifti_dmat44 affine_of(const struct sb_geometry *geometry)
{
    nifti_dmat44 affine = {.m[3][3] = 1};
    if (geometry->has_affine) {
        memcpy(affine.m, geometry->affine, sizeof affine.m);
        return affine;
    }
    for (int axis = 0, spare = 0; axis < SB_SPATIAL_AXES; axis++) {
        while (spare < SB_SPATIAL_AXES - 1 && strchr(geometry->axes, 'x' + spare))
            spare++;
        int row = sb_is_spatial(geometry->axes[axis]) ? geometry->axes[axis] - 'x' : spare++;
        affine.m[row][axis] = geometry->voxel_size[axis] > 0 ? geometry->voxel_size[axis] : 1;
    }
    return affine;
}

/* The qform holds only a turn, a mirror and the voxel size. It is set if that is all there is. */
static void set_affine(nifti_2_header *fields, const struct sb_geometry *geometry)
{
    nifti_dmat44 affine = affine_of(geometry);
    fields->sform_code =
        is_space(geometry->affine_code) ? geometry->affine_code : NIFTI_XFORM_ALIGNED_ANAT;
    memcpy(fields->srow_x, affine.m[0], sizeof affine.m[0]);
    memcpy(fields->srow_y, affine.m[1], sizeof affine.m[1]);
    memcpy(fields->srow_z, affine.m[2], sizeof affine.m[2]);

    double turn[3], shift[3], sizes[SB_SPATIAL_AXES], mirror = 1;
    nifti_dmat44_to_quatern(affine, turn, turn + 1, turn + 2, shift, shift + 1, shift + 2, sizes,
                            sizes + 1, sizes + 2, &mirror);
    for (int i = 0; i < SB_SPATIAL_AXES; i++)
        sizes[i] = geometry->voxel_size[i] > 0 ? geometry->voxel_size[i] : sizes[i];
    nifti_dmat44 qform = nifti_quatern_to_dmat44(turn[0], turn[1], turn[2], shift[0], shift[1],
                                                 shift[2], sizes[0], sizes[1], sizes[2], mirror);
    bool is_same = true;
    for (int i = 0; i < 3 * 3; i++)
        is_same &= fabs(qform.m[i / 3][i % 3] - affine.m[i / 3][i % 3]) <= 1e-4 * sizes[i % 3];
    fields->qform_code = is_same ? fields->sform_code : NIFTI_XFORM_UNKNOWN;
    fields->quatern_b = turn[0], fields->quatern_c = turn[1], fields->quatern_d = turn[2];
    fields->qoffset_x = shift[0], fields->qoffset_y = shift[1], fields->qoffset_z = shift[2];
    fields->pixdim[0] = mirror;
    memcpy(fields->pixdim + 1, sizes, sizeof sizes);
}

static nifti_2_header fields_of(const struct sb_flat_layout *layout)
{
    const struct sb_geometry *geometry = &layout->geometry;
    nifti_2_header fields = {
        .sizeof_hdr = SB_NIFTI_2_BYTES,
        .magic = {'n', '+', '2', '\0', '\r', '\n', '\032', '\n'},
        .datatype = (int16_t)datatypes[layout->element],
        .bitpix = (int16_t)(8 * sb_elements[layout->element].bytes),
        .dim = {layout->shape.axes},
        .pixdim = {1, 1, 1, 1, geometry->seconds > 0 ? geometry->seconds : 1, 1, 1, 1},
        .vox_offset = SB_NIFTI_2_BYTES + EXTENSION_FLAG_BYTES,
        .scl_slope = 1,
        .xyzt_units = geometry->seconds > 0 ? NIFTI_UNITS_SEC : 0,
    };
    for (int axis = 0; axis < SB_NIFTI_AXES; axis++)
        fields.dim[axis + 1] = axis < layout->shape.axes ? layout->shape.length[axis] : 1;
    for (int unit = NIFTI_UNITS_METER; unit <= NIFTI_UNITS_MICRON; unit++)
        fields.xyzt_units |=
            sb_unit_factor(geometry->unit, nifti_units_string(unit)) == 1 ? unit : 0;
    if (geometry->has_affine || sb_has_voxel_size(geometry))
        set_affine(&fields, geometry);
    return fields;
}

static nifti_1_header narrowed(const nifti_2_header *wide)
{
    nifti_1_header narrow = {
        .sizeof_hdr = SB_NIFTI_1_BYTES,
        .magic = "n+1",
        .datatype = wide->datatype,
        .bitpix = wide->bitpix,
        .vox_offset = SB_NIFTI_1_BYTES + EXTENSION_FLAG_BYTES,
        .scl_slope = 1,
        .xyzt_units = (char)wide->xyzt_units,
        .qform_code = (short)wide->qform_code,
        .sform_code = (short)wide->sform_code,
        .quatern_b = (float)wide->quatern_b,
        .quatern_c = (float)wide->quatern_c,
        .quatern_d = (float)wide->quatern_d,
        .qoffset_x = (float)wide->qoffset_x,
        .qoffset_y = (float)wide->qoffset_y,
        .qoffset_z = (float)wide->qoffset_z,
    };
    for (int i = 0; i <= SB_NIFTI_AXES; i++) {
        narrow.dim[i] = (short)wide->dim[i];
        narrow.pixdim[i] = (float)wide->pixdim[i];
    }
    for (int i = 0; i < 4; i++) {
        narrow.srow_x[i] = (float)wide->srow_x[i];
        narrow.srow_y[i] = (float)wide->srow_y[i];
        narrow.srow_z[i] = (float)wide->srow_z[i];
    }
    return narrow;
}

int64_t sb_make_nifti_header(const struct sb_flat_layout *layout, char bytes[SB_NIFTI_ROOM])
{
    nifti_2_header wide = fields_of(layout);
    nifti_1_header narrow = narrowed(&wide);
    bool is_long = false;
    for (int axis = 0; axis < layout->shape.axes; axis++)
        is_long |= layout->shape.length[axis] > INT16_MAX;
    int size = is_long ? SB_NIFTI_2_BYTES : SB_NIFTI_1_BYTES;
    memset(bytes, 0, SB_NIFTI_ROOM);
    memcpy(bytes, is_long ? (const void *)&wide : &narrow, size);
    return size + EXTENSION_FLAG_BYTES;
}

struct sb_text sb_nifti_version(void)
{
    struct sb_text text = {""};
    sb_append(&text, "nifticlib, zlib %s", zlibVersion());
    return text;
}
