/* Reads a gzip-compressed dataset with a team of threads.
 *
 * HDF5 itself would inflate one chunk at a time, on the main thread. Here HDF5 only fetches the
 * compressed bytes, and the team inflates them. The chunks are not read straight from the file,
 * because HDF5 1.10 walks the whole index to find the address of each chunk. */
#ifndef SB_HDF5_CHUNKS_H
#define SB_HDF5_CHUNKS_H

#include "src/io/hdf5/common.h"

/* The caller sets the first three fields, and zeroes the others. */
struct sb_inflater {
    struct sb_hdf5_array array;
    bool swapped, shuffled;

    struct sb_stored_chunk *batch; /* The chunks that are fetched in one main-thread call. */
    char *stored, *inflated;
    int64_t stored_room;
};

/* Whether an inflater can undo all the filters in a dataset's creation properties. If so,
 * `*shuffled` says whether the shuffle filter is among them. */
bool sb_suits_inflater(hid_t creation, int64_t element_bytes, bool *shuffled);

/* Implements `read` of struct sb_array_file, on `file->decoders` threads. Only the main thread
 * calls HDF5. */
void sb_inflate_region(struct sb_inflater *inflater, const struct sb_subarray *region,
                       void *elements);

/* Frees the inflater's buffers. The inflater may be used again afterwards. */
void sb_free_inflater(struct sb_inflater *inflater);

#endif
