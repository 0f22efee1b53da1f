/* Makes the coarser levels of an OME-Zarr image. */
#ifndef SB_ZARR_PYRAMID_H
#define SB_ZARR_PYRAMID_H

#include "src/io/zarr/output_store.h"

/* Beside its coder, a thread holds the voxels from which one chunk is made. */
#define SB_SOURCE_BYTES (8 * SB_LARGEST_CHUNK)

/* Collective. `image` is the store's first array, whose shards are all sealed. Each level is made
 * from the files of the one before, so its values do not depend on the ranks. The threads take at
 * most `buffer_bytes`. It heeds a signal to stop. */
void sb_write_pyramid(struct sb_store *store, const struct sb_dataset *image, int64_t buffer_bytes);

#endif
