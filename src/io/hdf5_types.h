/* The types that outputs are stored in, as h5py makes them. Each is to be closed. */
#ifndef SB_HDF5_TYPES_H
#define SB_HDF5_TYPES_H

#include <hdf5.h>

#include "src/io/element.h"

hid_t sb_hdf5_type_of(enum sb_element element);

/* UTF-8 of fixed length: parallel HDF5 does not support the other kind. */
hid_t sb_hdf5_text_type(int64_t bytes);

#endif
