/* Reads a virtual dataset piece by piece, each from a region of one source.
 *
 * HDF5 would keep all sources open, read any that fails to open as zeros, and inflate chunks on one
 * thread. It is left the datasets whose mappings are not regions. */
#ifndef SB_HDF5_VIRTUAL_H
#define SB_HDF5_VIRTUAL_H

#include "src/io/hdf5/common.h"

/* The two regions of a piece have the same counts, but for those of 1. */
void sb_pack_piece(struct sb_pack *pieces, const char *path, const char *dataset,
                   const struct sb_subarray *to, const struct sb_subarray *from);

/* Carries one length for each axis of one such region over to the axes of the other. */
void sb_map_lengths(const struct sb_subarray *from, const int64_t *lengths,
                    const struct sb_subarray *to, int64_t *mapped);

struct sb_virtual_reader;

/* `fill` is one element, for where there is no piece. All four arguments stay the caller's. */
struct sb_virtual_reader *sb_virtual_reader_new(const struct sb_array_file *file, hid_t type,
                                                const void *fill, struct sb_cursor pieces);
void sb_virtual_reader_close(struct sb_virtual_reader *reader);

/* Does what `file->read` promises, on the main thread. */
void sb_virtual_read(struct sb_virtual_reader *reader, const struct sb_subarray *region,
                     void *elements);

#endif
