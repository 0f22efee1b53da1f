/* The watershed's stages in their order, for whole frames or for a slab. */
#ifndef SB_FLOOD_H
#define SB_FLOOD_H

#include "kernels/watershed/watershed.h"
#include "src/methods/stacks/stack.h"
#include "src/methods/watershed/halo.h"
#include "src/run/stream/spool.h"

struct sb_watershed {
    struct sb_stack stack;
    bool invert;
    double min_depth, min_value; /* 0 and minus infinity do nothing. */
    struct sb_spool *regions;    /* May be NULL. */
    const char *depth_option;    /* Messages call the least depth by this. */
};

enum { SB_LABELS_DATASET, SB_COUNT_DATASET };

/* What the image is read as. */
struct sb_number sb_level_number(const struct sb_watershed *watershed);

/* For so many frames of so many rows, halos included: the device memory beside the image and the
 * labels, and the most host memory that the lists of basins can take. */
int64_t sb_flood_scratch_bytes(const struct sb_watershed *watershed, struct sb_extent size);
int64_t sb_flood_host_bytes(const struct sb_watershed *watershed, struct sb_extent size);

/* All its rows are its own. */
struct sb_relief sb_lay_out_relief(const struct sb_watershed *watershed, struct sb_extent size,
                                   const void *image, int32_t *labels, void *scratch);

/* The trees of a relief, on the host. Both arrays are to be freed. */
struct sb_trees {
    int64_t count;
    int32_t *before;         /* See sb_number_trees(). */
    struct sb_basin *basins; /* Label 1 comes first. */
};

/* Leaves each pixel labelled with its tree. With a `slab`, which may be NULL, it is collective. */
struct sb_trees sb_flood(const struct sb_watershed *watershed, const struct sb_device *device,
                         const struct sb_relief *relief, const struct sb_slab *slab);

#endif
