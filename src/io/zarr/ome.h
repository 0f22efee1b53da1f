/* Reads the attributes that make a Zarr group an OME-Zarr image. Any call may refuse. */
#ifndef SB_ZARR_OME_H
#define SB_ZARR_OME_H

#include "src/io/base/geometry.h"
#include "src/io/zarr/node.h"

/* The meanings that an image's axes can have: time, channel, z, y and x. */
enum sb_ome_role { SB_OME_T, SB_OME_C, SB_OME_Z, SB_OME_Y, SB_OME_X, SB_OME_ROLES };

/* One level of an image's pyramid. It holds no pointers. */
struct sb_ome_level {
    int axis[SB_OME_ROLES];      /* The array's axis for each role, or -1 if it has none. */
    struct sb_geometry geometry; /* It describes the array as it is stored. */
};

bool sb_ome_is_image(const struct sb_zarr_node *group);
bool sb_ome_is_label_image(const struct sb_zarr_node *group);

/* Opens the level of an image that has the smallest voxels. */
struct sb_zarr_node sb_ome_open_finest(const struct sb_zarr_node *image);

/* Whether `group` is an image, and its member `name` is one of its levels. */
bool sb_ome_has_level(const struct sb_zarr_node *group, const char *name);

/* Describes the level `name`, or the finest level if `name` is NULL. `shape` is that of the level's
 * array. */
struct sb_ome_level sb_ome_describe_level(const struct sb_zarr_node *image, const char *name,
                                          const struct sb_shape *shape);

/* Returns a new list with the paths of the series that bioformats2raw has put in a group. Returns
 * NULL for any other group. */
json_t *sb_ome_list_series(const struct sb_zarr_node *group);

#endif
