/* The operations `list` and `read_texts` of HDF5 files. */
#ifndef SB_HDF5_CATALOGUE_H
#define SB_HDF5_CATALOGUE_H

#include "src/io/base/reader.h"

void sb_hdf5_list(const char *path, struct sb_catalogue *catalogue);
void sb_hdf5_read_texts(struct sb_location location, struct sb_range texts, int64_t bytes,
                        char *to);

#endif
