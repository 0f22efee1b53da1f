/* The attributes by which OME-Zarr makes an image of a group. Any call may refuse. */
#ifndef SB_ZARR_OME_H
#define SB_ZARR_OME_H

#include "src/io/base/geometry.h"
#include "src/io/zarr/node.h"

/* What an image's axes are for. */
enum sb_ome_role { SB_OME_T, SB_OME_C, SB_OME_Z, SB_OME_Y, SB_OME_X, SB_OME_ROLES };

/* One level of an image's pyramid. It holds no pointers. */
struct sb_ome_level {
    int axis[SB_OME_ROLES];      /* Of the array; -1 for a role that it lacks. */
    struct sb_geometry geometry; /* Of the array as it is stored. */
};

bool sb_ome_is_image(const struct sb_zarr_node *group);
bool sb_ome_is_label_image(const struct sb_zarr_node *group);

/* The array with an image's smallest voxels. */
struct sb_zarr_node sb_ome_open_finest(const struct sb_zarr_node *image);

/* Whether a group is an image that has its member `name` as a level. */
bool sb_ome_has_level(const struct sb_zarr_node *group, const char *name);

/* Of the level `name`, or with NULL of the finest one. Its array has this shape. */
struct sb_ome_level sb_ome_describe_level(const struct sb_zarr_node *image, const char *name,
                                          const struct sb_shape *shape);

/* The paths of the series that bioformats2raw has put in a group, as a new list; else NULL. */
json_t *sb_ome_list_series(const struct sb_zarr_node *group);

#endif
