#include "src/io/hdf5_common.h"

#include <stdlib.h>
#include <string.h>

void sb_hdf5_quiet(void)
{
    H5Eset_auto2(H5E_DEFAULT, NULL, NULL);
}

static herr_t keep_first(unsigned depth, const H5E_error2_t *error, void *cause)
{
    if (depth == 0)
        sb_append(cause, "%.*s", (int)strcspn(error->desc, "\n"), error->desc);
    return 0;
}

struct sb_text sb_hdf5_cause(void)
{
    struct sb_text cause = {""};
    H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, keep_first, &cause);
    return cause;
}

hid_t sb_hdf5_access(void)
{
    sb_hdf5_quiet();
    hid_t access = H5Pcreate(H5P_FILE_ACCESS);
#if H5_VERSION_GE(1, 10, 7) && !(H5_VERS_MINOR == 12 && H5_VERS_RELEASE == 0)
    H5Pset_file_locking(access, false, true);
#endif
    return access;
}

hid_t sb_hdf5_open(const char *path)
{
    hid_t access = sb_hdf5_access();
    hid_t file = H5Fopen(path, H5F_ACC_RDONLY, access);
    if (file < 0)
        sb_refuse("%s: is damaged, cut short or still being written (%s)", path,
                  sb_hdf5_cause().text);
    H5Pclose(access);
    return file;
}

struct visitor {
    void (*visit)(hid_t object, const char *path, void *context);
    void *context;
};

static herr_t visit_link(hid_t root, const char *name, const H5L_info_t *link, void *context)
{
    const struct visitor *visitor = context;
    hid_t object = H5Oopen(root, name, H5P_DEFAULT);
    if (object < 0 && link->type == H5L_TYPE_HARD)
        return -1;
    char *path = sb_format("/%s", name);
    visitor->visit(object, path, visitor->context);
    free(path);
    if (object >= 0)
        H5Oclose(object);
    return 0;
}

void sb_hdf5_visit(hid_t file, void (*visit)(hid_t object, const char *path, void *context),
                   void *context)
{
    struct visitor visitor = {visit, context};
    if (H5Lvisit(file, H5_INDEX_NAME, H5_ITER_INC, visit_link, &visitor) >= 0)
        return;
    struct sb_text cause = sb_hdf5_cause(), name = {""};
    H5Fget_name(file, name.text, sizeof name.text);
    sb_refuse("%s: is damaged (%s)", name.text, cause.text);
}

hid_t sb_hdf5_complex_type(enum sb_precision precision, const char *re, const char *im)
{
    hid_t part = precision == SB_SINGLE ? H5T_NATIVE_FLOAT : H5T_NATIVE_DOUBLE;
    hid_t type = H5Tcreate(H5T_COMPOUND, sb_complex_bytes(precision));
    H5Tinsert(type, re, 0, part);
    H5Tinsert(type, im, sb_real_bytes(precision), part);
    return type;
}

static const struct sb_hdf5_type UNREADABLE = {SB_ELEMENTS, H5I_INVALID_HID};

static struct sb_hdf5_type integer_type(hid_t stored)
{
    hid_t memory = H5Tget_native_type(stored, H5T_DIR_ASCEND);
    int64_t bytes = (int64_t)H5Tget_size(memory);
    /* h5py's bool is an enumeration of FALSE and TRUE. */
    bool is_bool = H5Tget_class(stored) == H5T_ENUM && bytes == 1 && H5Tget_nmembers(stored) == 2 &&
                   H5Tget_member_index(stored, "TRUE") >= 0;
    const char *kind = H5Tget_sign(stored) == H5T_SGN_NONE ? "u" : "i";
    return (struct sb_hdf5_type){is_bool ? SB_BOOL : sb_find_element(*kind, bytes), memory};
}

static struct sb_hdf5_type float_type(hid_t stored)
{
    enum sb_element element = sb_find_element('f', (int64_t)H5Tget_size(stored));
    if (element == SB_ELEMENTS)
        return UNREADABLE;
    hid_t memory = H5Tcopy(element == SB_FLOAT64 ? H5T_NATIVE_DOUBLE : H5T_NATIVE_FLOAT);
    if (element != SB_FLOAT16)
        return (struct sb_hdf5_type){element, memory};
    if (H5Tget_ebias(stored) != 15) /* bfloat16 and its kin, which HDF5 can widen. */
        return (struct sb_hdf5_type){SB_FLOAT32, memory};

    H5Tset_fields(memory, 15, 10, 5, 0, 10);
    H5Tset_size(memory, 2);
    H5Tset_ebias(memory, 15);
    return (struct sb_hdf5_type){SB_FLOAT16, memory};
}

static struct sb_hdf5_type real_type(hid_t stored)
{
    switch (H5Tget_class(stored)) {
    case H5T_INTEGER:
    case H5T_ENUM:
        return integer_type(stored);
    case H5T_FLOAT:
        return float_type(stored);
    default:
        return UNREADABLE;
    }
}

static enum sb_element member_element(hid_t compound, const char *name)
{
    int index = H5Tget_member_index(compound, name);
    if (index < 0)
        return SB_ELEMENTS;
    hid_t member = H5Tget_member_type(compound, index);
    struct sb_hdf5_type type = real_type(member);
    H5Tclose(member);
    if (type.element != SB_ELEMENTS)
        H5Tclose(type.memory);
    return type.element;
}

struct sb_hdf5_type sb_hdf5_readable_type(hid_t stored)
{
    static const char *const names[][2] = {{"r", "i"}, {"real", "imag"}};
    if (H5Tget_class(stored) != H5T_COMPOUND)
        return real_type(stored);

    for (int i = 0; i < SB_LENGTH(names) && H5Tget_nmembers(stored) == 2; i++) {
        enum sb_element part = member_element(stored, names[i][0]);
        if (part == SB_ELEMENTS || part != member_element(stored, names[i][1]))
            continue;
        enum sb_precision precision = sb_elements[part].precision;
        return (struct sb_hdf5_type){sb_element_of((struct sb_number){precision, true}),
                                     sb_hdf5_complex_type(precision, names[i][0], names[i][1])};
    }
    return UNREADABLE;
}

struct sb_shape sb_hdf5_shape(hid_t space)
{
    _Static_assert(H5S_MAX_RANK <= SB_MAX_AXES, "every HDF5 shape must fit");
    if (H5Sget_simple_extent_type(space) == H5S_NULL)
        return (struct sb_shape){.axes = 1};
    hsize_t lengths[H5S_MAX_RANK];
    struct sb_shape shape = {.axes = H5Sget_simple_extent_dims(space, lengths, NULL)};
    for (int axis = 0; axis < shape.axes; axis++)
        shape.length[axis] = lengths[axis] > INT64_MAX ? INT64_MAX : (int64_t)lengths[axis];
    return shape;
}

void sb_hdf5_select(hid_t space, const struct sb_region *region)
{
    hsize_t start[SB_MAX_AXES], step[SB_MAX_AXES], count[SB_MAX_AXES];
    for (int axis = 0; axis < region->axes; axis++) {
        start[axis] = region->start[axis];
        step[axis] = region->step[axis];
        count[axis] = region->count[axis];
    }
    if (region->axes > 0 &&
        H5Sselect_hyperslab(space, H5S_SELECT_SET, start, step, count, NULL) < 0)
        sb_fault("HDF5 cannot select a region (%s)", sb_hdf5_cause().text);
}

hid_t sb_hdf5_dense_space(const struct sb_region *region)
{
    hsize_t count[SB_MAX_AXES];
    for (int axis = 0; axis < region->axes; axis++)
        count[axis] = region->count[axis];
    return H5Screate_simple(region->axes, count, NULL);
}

void sb_hdf5_read_part(const struct sb_hdf5_source *source, const struct sb_region *region,
                       const struct sb_range *part, void *elements)
{
    struct sb_region from = *region, to = *region;
    for (int axis = 0; axis < region->axes; axis++) {
        from.start[axis] += part[axis].first * region->step[axis];
        to.start[axis] = part[axis].first;
        to.step[axis] = 1;
        to.count[axis] = from.count[axis] = part[axis].count;
    }
    hid_t space = H5Dget_space(source->dataset), memory = sb_hdf5_dense_space(region);
    sb_hdf5_select(space, &from);
    sb_hdf5_select(memory, &to);
    if (H5Dread(source->dataset, source->type, memory, space, H5P_DEFAULT, elements) < 0)
        sb_refuse("%s: is damaged (%s)", source->file->name, sb_hdf5_cause().text);
    H5Sclose(memory);
    H5Sclose(space);
}
