/* Reads a virtual dataset piece by piece. A piece is a region that comes from a region of one
 * source dataset.
 *
 * HDF5's own reader keeps all sources open, reads a source that fails to open as zeros, and
 * inflates chunks on one thread. It is therefore used only for datasets whose mappings are not
 * regions. */
#ifndef SB_HDF5_VIRTUAL_H
#define SB_HDF5_VIRTUAL_H

#include "src/io/hdf5/common.h"

/* Appends a piece to a list. `to` lies in the virtual dataset, and `from` in the source. The two
 * must have the same lengths, ignoring axes of length 1. */
void sb_pack_piece(struct sb_pack *pieces, const char *path, const char *dataset,
                   const struct sb_subarray *to, const struct sb_subarray *from);

/* `from` and `to` are the two regions of a piece, and `lengths` has an entry for each axis of
 * `from`. Gives `mapped` the matching entry for each axis of `to`, or 1 if that axis has length
 * 1. */
void sb_map_lengths(const struct sb_subarray *from, const int64_t *lengths,
                    const struct sb_subarray *to, int64_t *mapped);

struct sb_virtual_reader;

/* `fill` is one element, which is read wherever there is no piece. The caller still owns all four
 * arguments. */
struct sb_virtual_reader *sb_virtual_reader_new(const struct sb_array_file *file, hid_t type,
                                                const void *fill, struct sb_cursor pieces);
void sb_virtual_reader_close(struct sb_virtual_reader *reader);

/* Implements `read` of struct sb_array_file. Only the main thread may call it. */
void sb_virtual_read(struct sb_virtual_reader *reader, const struct sb_subarray *region,
                     void *elements);

#endif
