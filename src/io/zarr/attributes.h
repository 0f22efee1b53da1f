/* The attributes of Zarr's nodes, as the rest of splitbox takes them. */
#ifndef SB_ZARR_ATTRIBUTES_H
#define SB_ZARR_ATTRIBUTES_H

#include "src/io/base/packing.h"
#include "src/io/zarr/layout.h"
#include "src/io/zarr/node.h"

/* As text to be freed, in the form that HDF5's attributes have: a list is flattened, with a comma
 * and a blank between its values. One with more than `most` values is only counted. */
char *sb_zarr_attribute_text(const json_t *value, int64_t most);

/* What xarray has done to the numbers of an array. Warns in `index` of what is not followed. */
struct sb_packing sb_zarr_packing(const struct sb_zarr_node *array,
                                  const struct sb_zarr_layout *layout, struct sb_index *index);

/* Sets the axes of a geometry, if any of the array's are called t, c, z, y or x. */
void sb_zarr_name_axes(const struct sb_zarr_node *array, int axes, struct sb_geometry *geometry);

#endif
