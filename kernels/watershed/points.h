/* The pointwise stages of the watershed that do not look at the levels. */
#ifndef SB_WATERSHED_POINTS_H
#define SB_WATERSHED_POINTS_H

#include <math.h>

#include "kernels/watershed/forest.h"
#include "kernels/watershed/neighbours.h"

/* The arguments of every stage, each of which uses some. */
struct stage {
    struct sb_grid grid;
    struct sb_relief relief;
    double value;
    int64_t top;
};

enum { HOPS = 32, LONGEST_RUN = 64 };

/* The neighbour's index if it lies in a minimum, else -1. */
SB_DEVICE_POINT int32_t minimum_beside(const struct sb_relief *relief, struct sb_place place,
                                       int direction)
{
    int32_t other = sb_neighbour(relief, place, direction);
    return other >= 0 && relief->marks[other] == SB_NO_WAY ? other : -1;
}

/* Neighbours that both have no way down are equal. Those to the west and north-west touch each
 * other, and the one to the north touches all that come earlier. */
SB_DEVICE_POINT int32_t earlier_in_minimum(const struct sb_relief *relief, struct sb_place place)
{
    const int directions[] = {SB_N, SB_NW, SB_W, SB_NE};
    SB_UNROLLED
    for (int i = 0; i < SB_LENGTH(directions); i++) {
        int32_t other = minimum_beside(relief, place, directions[i]);
        if (other >= 0)
            return other;
    }
    return place.index;
}

#define SB_SUFFIX

/* Joins what earlier_in_minimum() had to choose between. */
SB_DEVICE_POINT void join_minima_at(const struct stage *a, int64_t frame, int y, int x)
{
    const struct sb_relief *relief = &a->relief;
    struct sb_place place = sb_place_of(relief, frame, y, x);
    if (relief->marks[place.index] != SB_NO_WAY)
        return;
    int32_t other = minimum_beside(relief, place, SB_NE);
    if (other >= 0 && minimum_beside(relief, place, SB_N) < 0)
        sb_join_trees(relief->parents, place.index, other);
}
SB_SCATTER_KERNEL_OF(stage, join_minima)

/* Shortens every path HOPS times or more, and sets the work area's first word if one is left. */
SB_DEVICE_POINT void climb_at(const struct stage *a, int64_t frame, int y, int x)
{
    int32_t *parents = a->relief.parents, index = sb_place_of(&a->relief, frame, y, x).index;
    int32_t parent = sb_peek(&parents[index]), ancestor = parent;
    int hops = 0;
    for (int32_t above = 0; hops < HOPS && (above = sb_peek(&parents[ancestor])) != ancestor;
         hops++)
        ancestor = above;
    if (ancestor != parent)
        sb_poke(&parents[index], ancestor);
    if (hops == HOPS)
        sb_poke((int32_t *)a->relief.work, 1);
}
SB_SCATTER_KERNEL_OF(stage, climb)

SB_DEVICE_POINT void inherit_label_at(const struct stage *a, int64_t frame, int y, int x)
{
    int32_t index = sb_place_of(&a->relief, frame, y, x).index, root = a->relief.parents[index];
    if (root != index)
        a->relief.marks[index] = a->relief.marks[root];
}
SB_SCATTER_KERNEL_OF(stage, inherit_label)

/* The first pixel of a run of equal labels adds the whole run. */
SB_DEVICE_POINT void measure_at(const struct stage *a, int64_t frame, int y, int x)
{
    const int32_t *labels = a->relief.marks + sb_place_of(&a->relief, frame, y, 0).index;
    int32_t label = labels[x];
    if (label == 0 || !sb_is_own_row(&a->relief, y) || (x % LONGEST_RUN && labels[x - 1] == label))
        return;
    int end = x + 1;
    while (end % LONGEST_RUN && end < a->relief.columns && labels[end] == label)
        end++;
    struct sb_basin *basin = (struct sb_basin *)a->relief.work + label - 1;
    int64_t length = end - x;
    sb_add_atomically(&basin->area, length);
    sb_add_atomically(&basin->y, length * (a->top + y));
    sb_add_atomically(&basin->x, length * (x + end - 1) / 2);
}
SB_SCATTER_KERNEL_OF(stage, measure)

SB_DEVICE_POINT void rename_label_at(const struct stage *a, int64_t frame, int y, int x)
{
    int32_t *label = a->relief.marks + sb_place_of(&a->relief, frame, y, x).index;
    if (*label)
        *label = a->relief.parents[*label - 1];
}
SB_SCATTER_KERNEL_OF(stage, rename_label)

#undef SB_SUFFIX

#define SB_POINTS "kernels/watershed/level_points.h"
#include "kernels/pointwise/both_precisions.h"

#endif
