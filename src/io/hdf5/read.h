/* The fastest way to a dataset's elements. */
#ifndef SB_HDF5_READ_H
#define SB_HDF5_READ_H

#include "src/io/hdf5/common.h"

struct sb_hdf5_reader;

/* `file` has its name, shape and element. This sets what it says of chunks and threads. The dataset
 * and the type stay the caller's. */
struct sb_hdf5_reader *sb_hdf5_reader_new(struct sb_array_file *file, hid_t dataset, hid_t type);
void sb_hdf5_reader_close(struct sb_hdf5_reader *reader);

/* Frees the buffers, until the next read. */
void sb_hdf5_reader_free_buffers(struct sb_hdf5_reader *reader);

/* Does what `file->read` promises. */
void sb_hdf5_read(struct sb_hdf5_reader *reader, const struct sb_subarray *region, void *elements);

#endif
