/* Lists the arrays of a Zarr store, and reads arrays of texts. These functions implement `list` and
 * `read_texts` of struct sb_format. */
#ifndef SB_ZARR_CATALOGUE_H
#define SB_ZARR_CATALOGUE_H

#include "src/io/base/reader.h"

void sb_zarr_list(const char *path, struct sb_catalogue *catalogue);
void sb_zarr_read_texts(struct sb_location location, struct sb_range texts, int64_t bytes,
                        char *to);

#endif
