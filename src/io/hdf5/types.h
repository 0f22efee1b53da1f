/* From elements to HDF5's types, and back. Each type is to be closed. */
#ifndef SB_HDF5_TYPES_H
#define SB_HDF5_TYPES_H

#include <hdf5.h>

#include "src/io/base/element.h"

/* As h5py makes it. */
hid_t sb_hdf5_type_of(enum sb_element element);

/* UTF-8 of fixed length: parallel HDF5 does not support the other kind. */
hid_t sb_hdf5_text_type(int64_t bytes);

/* A type in memory, to be closed, and the element that HDF5 delivers through it. If the element
 * is SB_ELEMENTS, splitbox cannot read the type and there is nothing to close. */
struct sb_hdf5_type {
    enum sb_element element;
    hid_t memory;
};

struct sb_hdf5_type sb_hdf5_readable_type(hid_t stored);

#endif
