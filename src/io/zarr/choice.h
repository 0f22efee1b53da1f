/* Chooses the array to read when an input names a store or a group. Any call may refuse. */
#ifndef SB_ZARR_CHOICE_H
#define SB_ZARR_CHOICE_H

#include "src/io/base/reader.h"
#include "src/io/zarr/node.h"

struct sb_zarr_choice {
    struct sb_zarr_node array;
    /* If `array` is read as the finest level of an OME image, this is the image's group. Otherwise
     * it is zeroed. */
    struct sb_zarr_node image;
    int series; /* The number of series among which the image was chosen. */
};

/* Opens the node at `path`, or the root if `path` is NULL. If there is no such node, it refuses
 * with a list of what the store has. */
struct sb_zarr_node sb_zarr_open_existing(const struct sb_zarr_node *root, const char *path);

struct sb_zarr_choice sb_zarr_choose(const struct sb_zarr_node *root, struct sb_location location);

#endif
