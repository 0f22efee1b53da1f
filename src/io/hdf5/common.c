#include "src/io/hdf5/common.h"

#include <stdlib.h>
#include <string.h>

#include "src/base/allocation.h"
#include "src/base/error.h"

/* Some cluster file systems refuse HDF5's locks, and a source that a writer has locked would be
 * read as zeros. An access list can turn them off too, but does not reach such a source. This runs
 * before HDF5 or any thread has started. */
__attribute__((constructor)) static void do_without_locks(void)
{
    setenv("HDF5_USE_FILE_LOCKING", "FALSE", true);
}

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

/* Quotes in a cause are around a name, which may have any word in it. */
bool sb_hdf5_is_too_new(void)
{
    struct sb_text cause = sb_hdf5_cause();
    return !strchr(cause.text, '\'') &&
           (strstr(cause.text, "version") || strstr(cause.text, "unknown datatype class"));
}

struct sb_text sb_hdf5_trouble(void)
{
    struct sb_text cause = sb_hdf5_cause(), trouble = {""};
    if (sb_hdf5_is_too_new())
        sb_append(&trouble,
                  "is in a newer format than this HDF5 %d.%d reads; save it in an older one, as "
                  "with h5py's libver='earliest', or build splitbox with a newer HDF5",
                  H5_VERS_MAJOR, H5_VERS_MINOR);
    else if (strstr(cause.text, "already open for write"))
        sb_append(&trouble, "is still being written, or its writer has crashed");
    else if (strstr(cause.text, "errno = "))
        sb_append(&trouble, "cannot be read");
    else
        sb_append(&trouble, "is damaged, cut short or still being written");
    sb_append(&trouble, " (%s)", cause.text);
    return trouble;
}

hid_t sb_hdf5_access(void)
{
    sb_hdf5_quiet();
    return H5Pcreate(H5P_FILE_ACCESS);
}

hid_t sb_hdf5_try_open(const char *path, struct sb_text *trouble)
{
    sb_hdf5_quiet();
    hid_t file = H5Fopen(path, H5F_ACC_RDONLY, H5P_DEFAULT);
    if (file < 0)
        *trouble = sb_hdf5_trouble();
    return file;
}

hid_t sb_hdf5_open(const char *path)
{
    struct sb_text trouble;
    hid_t file = sb_hdf5_try_open(path, &trouble);
    if (file < 0)
        sb_refuse("%s: %s", path, trouble.text);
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
    if (object < 0 && link->type == H5L_TYPE_HARD && !sb_hdf5_is_too_new())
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
    struct sb_text trouble = sb_hdf5_trouble(), name = {""};
    H5Fget_name(file, name.text, sizeof name.text);
    sb_refuse("%s: %s", name.text, trouble.text);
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

void sb_hdf5_select(hid_t space, const struct sb_subarray *region)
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

hid_t sb_hdf5_dense_space(const struct sb_subarray *region)
{
    hsize_t count[SB_MAX_AXES];
    for (int axis = 0; axis < region->axes; axis++)
        count[axis] = region->count[axis];
    return H5Screate_simple(region->axes, count, NULL);
}

void sb_hdf5_read_part(const struct sb_hdf5_array *array, const struct sb_subarray *region,
                       const struct sb_range *part, void *elements)
{
    struct sb_subarray from = *region, to = *region;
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
