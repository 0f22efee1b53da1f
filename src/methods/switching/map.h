/* What is derived from a map of switch frames. Only the rank that has the map calls these. */
#ifndef SB_SWITCHING_MAP_H
#define SB_SWITCHING_MAP_H

#include "src/methods/switching/search.h"
#include "src/run/stream/growing_table.h"

/* Otsu's threshold on the magnitudes of the heights, as scikit-image finds it. */
double sb_otsu_height(const struct sb_switch_map *map);

/* Sets the frame to -1 where the height's magnitude is under `least`. */
void sb_drop_low_steps(struct sb_switch_map *map, double least);

/* Counts each pixel in the entry of `areas` for its switch frame, and returns how many pixels have
 * such a frame. */
int64_t sb_count_switches(const struct sb_switch_map *map, int64_t *areas);

/* One row of the table of avalanches. */
struct sb_avalanche {
    int64_t frame, area;
    double y, x;
    uint8_t touches_edge;
};

/* Adds each 8-connected set of pixels with the same frame, in the order of their first pixels. */
void sb_list_avalanches(const struct sb_switch_map *map, struct sb_growing_table *table);

#endif
