/* Visits all that is behind a dataset: links, raw files and the sources of virtual datasets, at any
 * depth. HDF5 reads what it cannot find there as zeros, and reports no error. */
#ifndef SB_HDF5_SOURCES_H
#define SB_HDF5_SOURCES_H

#include "src/io/hdf5/common.h"

struct sb_hdf5_survey {
    hid_t dataset;         /* To be closed. If it is negative, `reason` says why. */
    struct sb_text reason; /* To follow the dataset's name in a message. */

    /* Of a virtual dataset that hdf5_virtual.h can read. */
    bool has_pieces;
    struct sb_pack pieces; /* To be freed. */
    int64_t chunk[SB_MAX_AXES];
};

/* Adds the files, the gaps and the warnings to `index`. Messages call the dataset `title`. */
struct sb_hdf5_survey sb_survey_dataset(hid_t file, const char *name, const char *title,
                                        struct sb_index *index);

#endif
