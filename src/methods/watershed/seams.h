/* Joins the trees of neighbouring slabs into the basins of the whole image. */
#ifndef SB_SEAMS_H
#define SB_SEAMS_H

#include "src/methods/watershed/flood.h"

/* A basin belongs to the rank that has the first pixel of its minimum. */
struct sb_own_basins {
    int64_t first_label, count;
    int64_t total; /* On all ranks. */
};

/* Collective. Gives the pixels their final labels, and leaves this rank's basins, whole and in
 * order, at the start of `trees->basins`. */
struct sb_own_basins sb_close_seams(const struct sb_device *device, const struct sb_relief *relief,
                                    const struct sb_slab *slab, struct sb_trees *trees,
                                    const char *depth_option);

#endif
