/* Cuts the regions that a rank writes into chunks, and gathers those that come in several parts.
 * Nothing here is collective. */
#ifndef SB_ZARR_WRITE_CHUNKS_H
#define SB_ZARR_WRITE_CHUNKS_H

#include "src/io/zarr/output_store.h"

/* Makes a rank's list of the chunks that it is filling. Their buffers take at most `bytes`. */
struct sb_gathering *sb_new_gathering(int64_t bytes);
void sb_free_gathering(struct sb_gathering *gathering);

/* Implements `write` of struct sb_writer. */
void sb_write_chunks(struct sb_store *store, int array, const struct sb_subarray *region,
                     const void *data);

/* Stores all gathered chunks, whole or not, and frees their memory. */
void sb_store_gathered(struct sb_store *store);

#endif
