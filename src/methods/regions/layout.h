/* Cuts a rank's part of a frame into slabs, and chooses where they lie. It allocates nothing. */
#ifndef SB_REGIONS_LAYOUT_H
#define SB_REGIONS_LAYOUT_H

#include "src/methods/regions/segmentation.h"
#include "src/run/array/transfer.h"
#include "src/run/report.h"
#include "src/run/resources.h"

/* A rank has several slabs if its part has too many voxels for one, or does not fit on its GPU. In
 * that case the slabs wait in host memory, and visit the GPU one at a time. */
struct sb_slab_layout {
    const struct sb_device *device; /* The device that does the work. */
    struct sb_staging staging;      /* The slabs lie in the memory of `staging.device`. */
    int64_t count;                  /* The number of slabs on each rank. Some may be empty. */
    struct sb_voxels largest;       /* No slab has more layers, with its halos or without them. */
    int64_t list_bytes; /* The host memory that is left for the lists of trees and regions. */
    int rank, ranks;
};

/* Collective. Describes the layout in the report, or refuses. */
struct sb_slab_layout sb_plan_slabs(const struct sb_resources *resources, struct sb_report *report,
                                    const struct sb_segmentation *segmentation);

#endif
