#include "mpi/array/region.h"

struct sb_region sb_dense_region(struct sb_range x, struct sb_range y, struct sb_range z)
{
    return (struct sb_region){.first = {x.first, y.first, z.first},
                              .count = {x.count, y.count, z.count},
                              .stride = {y.count * z.count, z.count, 1}};
}

struct sb_region sb_intersect(struct sb_region region, const struct sb_region *other)
{
    for (int axis = 0; axis < SB_AXES; axis++) {
        int64_t end = sb_min(region.first[axis] + region.count[axis],
                             other->first[axis] + other->count[axis]);
        region.first[axis] = sb_max(region.first[axis], other->first[axis]);
        region.count[axis] = sb_max(0, end - region.first[axis]);
    }
    return region;
}

int64_t sb_region_offset(const struct sb_region *region, const struct sb_region *part)
{
    int64_t offset = 0;
    for (int axis = 0; axis < SB_AXES; axis++)
        offset += (part->first[axis] - region->first[axis]) * region->stride[axis];
    return offset;
}

int64_t sb_region_span(const struct sb_region *region)
{
    int64_t span = 1;
    for (int axis = 0; axis < SB_AXES; axis++)
        span += (region->count[axis] - 1) * region->stride[axis];
    return sb_region_size(region) ? span : 0;
}

void sb_order_axes(const struct sb_region *region, int order[SB_AXES])
{
    for (int axis = 0; axis < SB_AXES; axis++) {
        int place = axis;
        for (; place > 0 && region->stride[order[place - 1]] < region->stride[axis]; place--)
            order[place] = order[place - 1];
        order[place] = axis;
    }
}
