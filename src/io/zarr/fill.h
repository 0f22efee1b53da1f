/* Parses the fill value of a Zarr array, which stands for every element of an absent chunk. */
#ifndef SB_ZARR_FILL_H
#define SB_ZARR_FILL_H

#include "src/io/base/element.h"
#include "src/io/zarr/json.h"

/* Writes the value to `fill`, which must be one zeroed element. Returns false if the value is not
 * of the type `element`. */
bool sb_zarr_parse_fill(const json_t *value, enum sb_element element, void *fill);

#endif
