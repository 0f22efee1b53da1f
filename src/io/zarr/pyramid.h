/* Makes the coarser levels of an OME-Zarr image. */
#ifndef SB_ZARR_PYRAMID_H
#define SB_ZARR_PYRAMID_H

#include "src/io/zarr/output_store.h"

/* Besides its coder, each thread needs this buffer for the voxels from which it makes one chunk. */
#define SB_SOURCE_BYTES (8 * SB_LARGEST_CHUNK)

/* Collective. `image` is the store's first array, whose shards must all be sealed. Each level is
 * made from the files of the level before, so its values do not depend on the number of ranks. The
 * threads take at most `buffer_bytes`. The call gives up if a shard vanishes meanwhile, and ends
 * the run if a signal asks it to stop. */
void sb_write_pyramid(struct sb_store *store, const struct sb_dataset *image, int64_t buffer_bytes);

#endif
