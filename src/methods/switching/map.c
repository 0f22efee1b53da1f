#include "src/methods/switching/map.h"

#include <math.h>
#include <stdlib.h>

#include "src/base/allocation.h"
#include "src/methods/stacks/otsu.h"

double sb_otsu_height(const struct sb_switch_map *map)
{
    double low = INFINITY, high = 0;
    for (int64_t i = 0; i < map->rows * map->columns; i++) {
        low = fmin(low, fabs(map->heights[i]));
        high = fmax(high, fabs(map->heights[i]));
    }
    if (!(high > low))
        return high;
    int64_t counts[SB_FLOAT_BINS] = {0};
    struct sb_histogram histogram = sb_histogram_between(SB_FLOAT64, low, high);
    histogram.counts = counts;
    for (int64_t i = 0; i < map->rows * map->columns; i++) {
        if (!isnan(map->heights[i]))
            counts[sb_bin_of(&histogram, fabs(map->heights[i]))]++;
    }
    return sb_otsu_threshold(&histogram, SB_FLOAT64);
}

void sb_drop_low_steps(struct sb_switch_map *map, double least)
{
    for (int64_t i = 0; i < map->rows * map->columns; i++) {
        if (fabs(map->heights[i]) < least)
            map->frames[i] = -1;
    }
}

int64_t sb_count_switches(const struct sb_switch_map *map, int64_t *areas)
{
    int64_t count = 0;
    for (int64_t i = 0; i < map->rows * map->columns; i++) {
        if (map->frames[i] >= 0) {
            areas[map->frames[i]]++;
            count++;
        }
    }
    return count;
}

/* Visits the pixels that are connected to `first` and not yet `seen`. `stack` has room for all. */
static struct sb_avalanche trace(const struct sb_switch_map *map, int64_t first, bool *seen,
                                 int32_t *stack)
{
    struct sb_avalanche avalanche = {.frame = map->frames[first]};
    int64_t depth = 0, sum_y = 0, sum_x = 0;
    seen[first] = true;
    for (stack[depth++] = (int32_t)first; depth > 0; avalanche.area++) {
        int64_t pixel = stack[--depth], y = pixel / map->columns, x = pixel % map->columns;
        sum_y += y;
        sum_x += x;
        avalanche.touches_edge |= y == 0 || x == 0 || y == map->rows - 1 || x == map->columns - 1;
        for (int64_t row = sb_max(y - 1, 0); row < sb_min(y + 2, map->rows); row++) {
            for (int64_t column = sb_max(x - 1, 0); column < sb_min(x + 2, map->columns);
                 column++) {
                int64_t other = row * map->columns + column;
                if (!seen[other] && map->frames[other] == avalanche.frame) {
                    seen[other] = true;
                    stack[depth++] = (int32_t)other;
                }
            }
        }
    }
    avalanche.y = (double)sum_y / (double)avalanche.area;
    avalanche.x = (double)sum_x / (double)avalanche.area;
    return avalanche;
}

void sb_list_avalanches(const struct sb_switch_map *map, struct sb_growing_table *table)
{
    int64_t pixels = map->rows * map->columns;
    bool *seen = sb_allocate(pixels);
    int32_t *stack = sb_allocate(pixels * (int64_t)sizeof *stack);
    for (int64_t pixel = 0; pixel < pixels; pixel++) {
        if (seen[pixel] || map->frames[pixel] < 0)
            continue;
        struct sb_avalanche avalanche = trace(map, pixel, seen, stack);
        sb_append_table_rows(table, 0, &avalanche, 1);
    }
    free(stack);
    free(seen);
}
