/* Reads a dataset that gzip has compressed, with a team of threads.
 *
 * HDF5 would inflate one chunk at a time, on the main thread. Here it only fetches their bytes. It
 * is not asked for their addresses, since version 1.10 walks the whole index for each. */
#ifndef SB_HDF5_CHUNKS_H
#define SB_HDF5_CHUNKS_H

#include "src/io/hdf5/common.h"

/* It starts zeroed, but for its first three fields. */
struct sb_inflater {
    struct sb_hdf5_array array;
    bool swapped, shuffled;

    struct sb_stored_chunk *batch; /* The chunks that are fetched in one main-thread call. */
    char *stored, *inflated;
    int64_t stored_room;
};

/* Whether a dataset's filters are ones that an inflater undoes. If so, it sets `shuffled`. */
bool sb_suits_inflater(hid_t creation, int64_t element_bytes, bool *shuffled);

/* Does what `file->read` promises, on `file->decoders` threads. Only the main thread calls HDF5. */
void sb_inflate_region(struct sb_inflater *inflater, const struct sb_subarray *region,
                       void *elements);

/* It may be used again. */
void sb_free_inflater(struct sb_inflater *inflater);

#endif
