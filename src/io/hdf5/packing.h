/* How netCDF has packed the numbers of a dataset. */
#ifndef SB_HDF5_PACKING_H
#define SB_HDF5_PACKING_H

#include "src/io/base/packing.h"
#include "src/io/hdf5/common.h"

/* Warns, in `index`, of any such attribute that is not followed. */
struct sb_packing sb_hdf5_packing(hid_t dataset, enum sb_element stored, const char *title,
                                  struct sb_index *index);

#endif
