/* Reads the netCDF attributes, such as scale_factor, that say how a dataset's numbers are
 * packed. */
#ifndef SB_HDF5_PACKING_H
#define SB_HDF5_PACKING_H

#include "src/io/base/packing.h"
#include "src/io/hdf5/common.h"

/* Adds a warning to `index` for each such attribute that splitbox does not apply. */
struct sb_packing sb_hdf5_packing(hid_t dataset, enum sb_element stored, const char *title,
                                  struct sb_index *index);

#endif
