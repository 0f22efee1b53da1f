/* The watershed of frames that are split over the ranks, one after the other. Every function is
 * collective. */
#ifndef SB_WATERSHED_SLABS_H
#define SB_WATERSHED_SLABS_H

#include "src/methods/watershed/flood.h"
#include "src/run/array/arrays.h"

struct sb_slabs {
    const struct sb_watershed *watershed;
    struct sb_slab slab;
    struct sb_staging staging; /* Its device is the CPU if the slab does not fit on the job's. */

    /* Once they are allocated. */
    void *image;
    struct sb_relief relief;
};

/* Describes the layout in the job, or refuses. It allocates nothing. */
struct sb_slabs sb_plan_slabs(struct sb_job *job, const struct sb_watershed *watershed);
void sb_allocate_slabs(struct sb_job *job, struct sb_slabs *slabs);

/* Labels the image that the slabs hold, lists its basins, and returns how many there are. */
int64_t sb_label_slabs(const struct sb_slabs *slabs, int64_t frame);

/* All of the stack, from the input to the output. */
void sb_run_slabs(struct sb_job *job, struct sb_slabs *slabs);

#endif
