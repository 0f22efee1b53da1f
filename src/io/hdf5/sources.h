/* Checks everything that a dataset depends on: links, raw files, and the sources of virtual
 * datasets at any depth. The check is needed because HDF5 reads missing data as zeros, and reports
 * no error. */
#ifndef SB_HDF5_SOURCES_H
#define SB_HDF5_SOURCES_H

#include "src/io/hdf5/common.h"

struct sb_hdf5_survey {
    hid_t dataset;         /* To be closed. If it is negative, `reason` says why. */
    struct sb_text reason; /* Words that can follow the dataset's name in a message. */

    /* Whether the dataset is a virtual one that virtual.h can read. Only then do the next two
     * fields count. */
    bool has_pieces;
    struct sb_pack pieces;      /* To be freed. */
    int64_t chunk[SB_MAX_AXES]; /* The first source's chunk, along the virtual dataset's axes. */
};

/* Opens and checks a dataset. Adds to `index` the files that it depends on, the parts whose data
 * are missing, and any warnings. Messages call the dataset `title`. */
struct sb_hdf5_survey sb_survey_dataset(hid_t file, const char *name, const char *title,
                                        struct sb_index *index);

#endif
