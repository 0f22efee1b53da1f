/* The watershed of frames that are split over the ranks, one after the other. Every function is
 * collective. */
#ifndef SB_WATERSHED_SLABS_H
#define SB_WATERSHED_SLABS_H

#include "src/io/output.h"
#include "src/methods/watershed/flood.h"
#include "src/run/array/transfer.h"
#include "src/run/budget.h"
#include "src/run/owner.h"
#include "src/run/report.h"

struct sb_slabs {
    const struct sb_watershed *watershed;
    struct sb_slab slab;
    struct sb_staging staging; /* Its device is the CPU if the slab does not fit on the GPU. */

    /* Once they are allocated. */
    void *image;
    struct sb_relief relief;
};

/* Describes the layout in the report, or refuses. It allocates nothing. */
struct sb_slabs sb_plan_slabs(const struct sb_resources *resources, struct sb_report *report,
                              const struct sb_watershed *watershed);
void sb_allocate_slabs(struct sb_owner *owner, struct sb_slabs *slabs);

/* Labels the image that the slabs hold, lists its basins, and returns how many there are. */
int64_t sb_label_slabs(const struct sb_slabs *slabs, int64_t frame);

/* All of the stack, from the input to the output. */
void sb_run_slabs(const struct sb_resources *resources, struct sb_owner *owner,
                  struct sb_report *report, struct sb_output *output, struct sb_slabs *slabs);

#endif
