/* Translates between splitbox's element types and HDF5's types. The caller must close each HDF5
 * type that it gets. */
#ifndef SB_HDF5_TYPES_H
#define SB_HDF5_TYPES_H

#include <hdf5.h>

#include "src/io/base/element.h"

/* Returns the type that h5py would use for the element. */
hid_t sb_hdf5_type_of(enum sb_element element);

/* Returns a type for UTF-8 strings of fixed length. Parallel HDF5 cannot write strings of variable
 * length. */
hid_t sb_hdf5_text_type(int64_t bytes);

/* An HDF5 type for reading into memory, and the element type that such a read gives. If `element`
 * is SB_ELEMENTS, splitbox cannot read the stored type, and there is nothing to close. */
struct sb_hdf5_type {
    enum sb_element element;
    hid_t memory;
};

struct sb_hdf5_type sb_hdf5_readable_type(hid_t stored);

#endif
