/* How an array fits a format whose axes have fixed meanings, and whose last two are y and x. */
#ifndef SB_PLANES_H
#define SB_PLANES_H

#include "src/io/base/writer.h"

/* Whether the last two axes are spatial, or the axes have no names. */
bool sb_ends_in_planes(const struct sb_geometry *geometry);

/* Renames the axes of an array of 2 to 5, and leaves them in their order. The last two become y and
 * x, and each other one t, c or z. No size is left unless the array ends in planes. */
struct sb_geometry sb_as_planes(const struct sb_geometry *geometry, int axes);

/* The warning of a format that has no affine, if this one says more than the voxel size; or NULL.
 */
const char *sb_affine_caveat(const char *path, const struct sb_dataset *array);
extern const char sb_turned_caveat[];

/* The length of the axis that has this name there, or 1; and its voxel size, or 0. */
int64_t sb_length_along(const struct sb_geometry *planes, const struct sb_shape *shape, char axis);
double sb_size_along(const struct sb_geometry *planes, char axis);

#endif
