/* The pointwise stages of the watershed that do not look at the levels. */
#ifndef SB_WATERSHED_POINTS_H
#define SB_WATERSHED_POINTS_H

#include <math.h>

#include "kernels/regions/forest.h"
#include "kernels/regions/trees.h"
#include "kernels/watershed/neighbours.h"

/* The arguments of all the stages. Each stage uses only some of them. */
struct stage {
    struct sb_grid grid;
    struct sb_relief relief;
    double depth;
    int32_t *parents, *finding; /* `finding` is one number that a stage reports to the host. */
};

/* Makes the kernels name_2d and name_3d from name_in(stage, dims, place). */
#define KERNEL_IN(name, dims)                                                                      \
    SB_DEVICE_POINT void SB_NAME(name##_##dims##d_at)(const struct stage *a, int64_t plane, int y, \
                                                      int x)                                       \
    {                                                                                              \
        const struct sb_voxels *voxels = &a->relief.voxels;                                        \
        SB_NAME(name##_in)                                                                         \
        (a, dims, sb_place_in(voxels, dims, sb_row_at(voxels, dims, plane, y), x));                \
    }                                                                                              \
    SB_SCATTER_KERNEL_OF(stage, name##_##dims##d)
#define KERNELS_OF_PLACES(name) KERNEL_IN(name, 2) KERNEL_IN(name, 3)

/* Returns the neighbour's index if it lies in the same minimum, and otherwise -1. Two neighbours
 * that both have no way down have the same level, so only their markers can tell them apart. */
SB_DEVICE_POINT int32_t minimum_beside(const struct sb_relief *relief, int dims,
                                       struct sb_voxel_position place, int direction)
{
    int32_t other = sb_neighbour(&relief->voxels, dims, place, direction);
    if (other < 0 || relief->marks[other] != SB_NO_WAY)
        return -1;
    struct sb_values markers = relief->markers;
    return !markers.data || sb_value_at(markers, other) == sb_value_at(markers, place.index) ? other
                                                                                             : -1;
}

/* Returns a neighbour in the same minimum that comes earlier in memory, or else the voxel
 * itself. */
SB_DEVICE_POINT int32_t earlier_in_minimum(const struct sb_relief *relief, int dims,
                                           struct sb_voxel_position place)
{
    int32_t other = minimum_beside(relief, dims, place, sb_direction_behind(dims));
    SB_EACH_DIRECTION
    for (int direction = 0; direction < sb_directions(dims); direction++) {
        if (other < 0 && sb_leads_back(dims, direction))
            other = minimum_beside(relief, dims, place, direction);
    }
    return other < 0 ? place.index : other;
}

SB_DEVICE_POINT bool is_left_out(const struct sb_relief *relief, int64_t i)
{
    return sb_value_at(relief->image, i) < relief->min_value ||
           (relief->mask.data && sb_value_at(relief->mask, i) == 0);
}

#define SB_SUFFIX

/* A bad marker at index i raises `finding` to INT32_MAX - i, so the first bad marker wins. */
SB_DEVICE_POINT void check_marker_at(struct stage a, int64_t i)
{
    double marker = sb_value_at(a.relief.markers, i);
    if (marker < 0 || marker > INT32_MAX || marker != floor(marker))
        sb_atomic_max(a.finding, INT32_MAX - (int32_t)i);
}
SB_ATOMIC_KERNEL_OF(stage, check_marker)

/* Joins the trees of all the neighbours among which earlier_in_minimum() had to choose one. Sets
 * `finding` to 1 if it joins any. */
SB_DEVICE_POINT void join_minima_in(const struct stage *a, int dims, struct sb_voxel_position place)
{
    const struct sb_relief *relief = &a->relief;
    if (relief->marks[place.index] != SB_NO_WAY ||
        minimum_beside(relief, dims, place, sb_direction_behind(dims)) >= 0)
        return;
    SB_EACH_DIRECTION
    for (int direction = 0; direction < sb_directions(dims); direction++) {
        int32_t other =
            sb_leads_back(dims, direction) ? minimum_beside(relief, dims, place, direction) : -1;
        if (other >= 0 &&
            sb_relaxed_load(&a->parents[other]) != sb_relaxed_load(&a->parents[place.index])) {
            sb_join_trees(a->parents, place.index, other);
            sb_relaxed_store(a->finding, 1);
        }
    }
}
KERNELS_OF_PLACES(join_minima)

#undef SB_SUFFIX

#define SB_POINTS "kernels/watershed/level_points.h"
#include "kernels/pointwise/both_precisions.h"

#endif
