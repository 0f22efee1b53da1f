/* The attributes by which netCDF packs numbers and marks absent ones, as the CF conventions have
 * them. */
#ifndef SB_HDF5_PACKING_H
#define SB_HDF5_PACKING_H

#include "src/io/base/scaling.h"
#include "src/io/hdf5/common.h"

struct sb_packing {
    struct sb_scaling scaling;
    bool is_unsigned; /* Although the stored type has a sign. */
};

/* Warns, in `index`, of any such attribute that is not followed. */
struct sb_packing sb_hdf5_packing(hid_t dataset, enum sb_element stored, const char *title,
                                  struct sb_index *index);

#endif
