/* Converts the JSON attributes of Zarr's groups and arrays to the forms that splitbox uses. */
#ifndef SB_ZARR_ATTRIBUTES_H
#define SB_ZARR_ATTRIBUTES_H

#include "src/io/base/packing.h"
#include "src/io/zarr/layout.h"
#include "src/io/zarr/node.h"

/* Returns a value as text to be freed, in the same form as an HDF5 attribute. A list is flattened,
 * with ", " between its values. If a list has more than `most` values, the text only says how
 * many. */
char *sb_zarr_attribute_text(const json_t *value, int64_t most);

/* Reads the attributes, such as scale_factor, that say how xarray has packed an array's numbers.
 * Adds a warning to `index` for each one that splitbox does not apply. */
struct sb_packing sb_zarr_packing(const struct sb_zarr_node *array,
                                  const struct sb_zarr_layout *layout, struct sb_index *index);

/* Names the axes of a geometry, if any dimension of the array is called t, c, z, y or x. */
void sb_zarr_name_axes(const struct sb_zarr_node *array, int axes, struct sb_geometry *geometry);

#endif
