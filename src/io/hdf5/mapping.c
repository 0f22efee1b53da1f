#include "src/io/hdf5/mapping.h"

#include <inttypes.h>
#include <stdlib.h>

#include "src/base/allocation.h"

int64_t sb_slab_count_below(struct sb_slab_axis slab_axis, int64_t limit)
{
    int64_t span = sb_max(0, limit - slab_axis.start);
    int64_t count = span / slab_axis.stride * slab_axis.block +
                    sb_min(span % slab_axis.stride, slab_axis.block);
    return slab_axis.length == SB_UNLIMITED ? count : sb_min(count, slab_axis.length);
}

struct sb_hyperslab sb_whole_hyperslab(const struct sb_shape *shape)
{
    struct sb_hyperslab slab = {.axes = shape->axes};
    for (int axis = 0; axis < slab.axes; axis++)
        slab.along[axis] = (struct sb_slab_axis){0, 1, 1, shape->length[axis]};
    return slab;
}

int64_t sb_hyperslab_size(const struct sb_hyperslab *slab)
{
    int64_t lengths[SB_MAX_AXES];
    for (int axis = 0; axis < slab->axes; axis++)
        lengths[axis] = slab->along[axis].length;
    return slab->scattered ? slab->scattered : sb_product(lengths, slab->axes);
}

int sb_unlimited_axis(const struct sb_hyperslab *slab)
{
    int axis = slab->axes - 1;
    while (axis >= 0 && slab->along[axis].length != SB_UNLIMITED)
        axis--;
    return axis;
}

static struct sb_slab_axis slab_axis_of(hsize_t start, hsize_t stride, hsize_t count, hsize_t block)
{
    bool is_unlimited = count == H5S_UNLIMITED || block == H5S_UNLIMITED;
    int64_t length = is_unlimited ? SB_UNLIMITED : (int64_t)(count * block);
    if (count == 1 || stride == 0 || block == 0)
        return (struct sb_slab_axis){(int64_t)start, 1, 1, length};
    return (struct sb_slab_axis){(int64_t)start, (int64_t)stride, (int64_t)block, length};
}

/* Closes the space. */
static struct sb_hyperslab hyperslab_of(hid_t space)
{
    hsize_t start[H5S_MAX_RANK], stride[H5S_MAX_RANK], count[H5S_MAX_RANK], block[H5S_MAX_RANK];
    struct sb_hyperslab slab = {.axes = H5Sget_simple_extent_ndims(space)};
    if (H5Sget_select_type(space) == H5S_SEL_ALL) {
        slab = (struct sb_hyperslab){.is_all = true};
    } else if (H5Sis_regular_hyperslab(space) > 0 &&
               H5Sget_regular_hyperslab(space, start, stride, count, block) >= 0) {
        for (int axis = 0; axis < slab.axes; axis++)
            slab.along[axis] = slab_axis_of(start[axis], stride[axis], count[axis], block[axis]);
    } else if (H5Sget_select_bounds(space, start, count) >= 0) {
        slab.scattered = H5Sget_select_npoints(space);
        for (int axis = 0; axis < slab.axes; axis++)
            slab.along[axis] = slab_axis_of(start[axis], 1, 1, count[axis] + 1 - start[axis]);
    } else {
        slab = (struct sb_hyperslab){.axes = 1, .along = {{0, 1, 1, 0}}};
    }
    H5Sclose(space);
    return slab;
}

static char *get_name(ssize_t (*get)(hid_t, size_t, char *, size_t), hid_t creation, size_t index)
{
    int64_t length = sb_max(0, get(creation, index, NULL, 0));
    char *name = sb_allocate(length + 1);
    get(creation, index, name, length + 1);
    return name;
}

struct sb_mapping sb_get_mapping(hid_t creation, size_t index, const struct sb_shape *shape)
{
    struct sb_mapping mapping = {
        .file = get_name(H5Pget_virtual_filename, creation, index),
        .dataset = get_name(H5Pget_virtual_dsetname, creation, index),
        .to = hyperslab_of(H5Pget_virtual_vspace(creation, index)),
        .from = hyperslab_of(H5Pget_virtual_srcspace(creation, index)),
    };
    if (mapping.to.is_all)
        mapping.to = sb_whole_hyperslab(shape);
    return mapping;
}

void sb_free_mapping(struct sb_mapping *mapping)
{
    free(mapping->file);
    free(mapping->dataset);
}

char *sb_source_name(const char *pattern, int64_t block)
{
    struct sb_text name = {""};
    for (const char *at = pattern; *at;) {
        int plain = (int)strcspn(at, "%");
        sb_append(&name, "%.*s", plain, at);
        at += plain;
        if (at[0] && at[1] == 'b')
            sb_append(&name, "%" PRId64, block);
        else if (at[0])
            sb_append(&name, "%%");
        at += strnlen(at, 2);
    }
    return sb_format("%s", name.text);
}

/* Also gives the lengths that are not 1. */
static bool as_region(const struct sb_hyperslab *slab, struct sb_subarray *region,
                      struct sb_shape *lengths)
{
    *region = (struct sb_subarray){.axes = slab->axes};
    for (int axis = 0; axis < slab->axes; axis++) {
        struct sb_slab_axis slab_axis = slab->along[axis];
        bool is_dense = slab_axis.length <= slab_axis.block || slab_axis.stride == slab_axis.block;
        if (!is_dense && slab_axis.block > 1)
            return false;
        region->start[axis] = slab_axis.start;
        region->step[axis] = is_dense ? 1 : slab_axis.stride;
        region->count[axis] = slab_axis.length;
        if (slab_axis.length != 1)
            lengths->length[lengths->axes++] = slab_axis.length;
    }
    return !slab->scattered;
}

bool sb_pair_regions(const struct sb_mapping *mapping, struct sb_subarray *to,
                     struct sb_subarray *from)
{
    struct sb_shape a = {0}, b = {0};
    return as_region(&mapping->to, to, &a) && as_region(&mapping->from, from, &b) &&
           a.axes == b.axes && memcmp(a.length, b.length, sizeof a.length) == 0;
}
