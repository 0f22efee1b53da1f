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

void sb_hdf5_read_part(const struct sb_hdf5_array *array, const struct sb_region *region,
                       const struct sb_range *part, void *elements)
{
    struct sb_region from = *region, to = *region;
    for (int axis = 0; axis < region->axes; axis++) {
        from.start[axis] += part[axis].first * region->step[axis];
        to.start[axis] = part[axis].first;
        to.step[axis] = 1;
        to.count[axis] = from.count[axis] = part[axis].count;
    }
    hid_t space = H5Dget_space(array->dataset), memory = sb_hdf5_dense_space(region);
    sb_hdf5_select(space, &from);
    sb_hdf5_select(memory, &to);
    if (H5Dread(array->dataset, array->type, memory, space, H5P_DEFAULT, elements) < 0)
        sb_refuse("%s: is damaged (%s)", array->file->name, sb_hdf5_cause().text);
    H5Sclose(memory);
    H5Sclose(space);
}
