/* Reads the elements of an HDF5 dataset, by the fastest way that its storage allows. */
#ifndef SB_HDF5_READ_H
#define SB_HDF5_READ_H

#include "src/io/hdf5/common.h"

struct sb_hdf5_reader;

/* `file` must have its name, shape and element type. This call sets its fields about chunks and
 * threads. The caller still owns `dataset` and `type`. */
struct sb_hdf5_reader *sb_hdf5_reader_new(struct sb_array_file *file, hid_t dataset, hid_t type);
void sb_hdf5_reader_close(struct sb_hdf5_reader *reader);

/* Frees the reader's buffers. The next read allocates them again. */
void sb_hdf5_reader_free_buffers(struct sb_hdf5_reader *reader);

/* Implements `read` of struct sb_array_file. */
void sb_hdf5_read(struct sb_hdf5_reader *reader, const struct sb_subarray *region, void *elements);

#endif
