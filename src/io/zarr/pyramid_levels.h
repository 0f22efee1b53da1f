/* Chooses the axes and the levels of an OME-Zarr image, and makes the metadata that describes them.
 * Nothing here is collective. */
#ifndef SB_ZARR_PYRAMID_LEVELS_H
#define SB_ZARR_PYRAMID_LEVELS_H

#include "src/io/base/writer.h"

struct sb_pyramid_level {
    struct sb_shape shape;
    /* Along each axis, one voxel of this level covers `step` voxels of the level before, and
     * `factor` voxels of the finest level. */
    int64_t step[SB_MAX_AXES], factor[SB_MAX_AXES];
};

/* Implements `fit` of struct sb_format_traits. The functions below need an image that this one has
 * accepted. */
void sb_fit_ome_image(const char *path, struct sb_dataset *image);

struct sb_pyramid_level sb_finest_level(const struct sb_dataset *image);

/* Turns a level into the next coarser one. Returns false, and changes nothing, if the level is the
 * last. */
bool sb_next_level(const struct sb_dataset *image, struct sb_pyramid_level *level);

/* Returns the value of the root's attribute "ome". */
struct json_t *sb_describe_ome_image(const struct sb_dataset *image);

#endif
