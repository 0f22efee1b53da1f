#include "mpi/array/tiling.h"

#include <inttypes.h>
#include <stdlib.h>

/* The first axis along which the region reaches outside the array, or SB_AXES. */
static int overreaching_axis(const struct sb_array *array)
{
    const struct sb_region *region = &array->region;
    int axis = 0;
    while (axis < SB_AXES && region->first[axis] >= 0 &&
           region->count[axis] <= array->shape[axis] - region->first[axis])
        axis++;
    return axis;
}

/* Each stride must step over all that the smaller ones reach. */
static bool has_distinct_places(const struct sb_region *region)
{
    int order[SB_AXES];
    sb_order_axes(region, order);
    int64_t reach = 1;
    for (int i = SB_AXES - 1; i >= 0; i--) {
        int64_t count = region->count[order[i]], stride = region->stride[order[i]];
        if (count > 1 && (stride < reach || stride > SB_MAX_ELEMENTS / count))
            return false;
        reach += (count - 1) * stride;
    }
    return true;
}

enum sb_status sb_check_tiling(const struct sb_context *context, const struct sb_array *array,
                               const char *name)
{
    struct sb_error *error = sb_error_of(context);
    const struct sb_region *own = &array->region;
    int axis = overreaching_axis(array);
    if (axis < SB_AXES)
        sb_set_error(
            error, SB_BAD_ARGUMENT,
            "the region of the %s reaches outside the array, on its axis of length %" PRId64, name,
            array->shape[axis]);
    else if (sb_region_size(own) > 0 && !has_distinct_places(own))
        sb_set_error(error, SB_BAD_ARGUMENT,
                     "the strides of the %s must be positive, and each must step over the axes "
                     "with smaller ones, so that no two elements share an address",
                     name);
    struct sb_region *regions = sb_context_gather(context, own, sizeof *own);
    if (!regions)
        return error->status;

    int64_t missing = sb_product(array->shape, SB_AXES);
    for (int rank = 0; rank < context->ranks; rank++) {
        struct sb_region shared = sb_intersect(regions[rank], own);
        if (rank > context->rank && sb_region_size(&shared) > 0)
            sb_set_error(error, SB_BAD_ARGUMENT, "the regions of the %s on ranks %d and %d overlap",
                         name, context->rank, rank);
        missing = sb_max(0, missing - sb_region_size(&regions[rank]));
    }
    free(regions);
    if (sb_context_agree(context) == SB_OK && missing > 0)
        sb_set_error(error, SB_BAD_ARGUMENT, "the regions of the %s leave a gap of %s", name,
                     sb_count_text(missing, "element").text);
    return sb_context_agree(context);
}
