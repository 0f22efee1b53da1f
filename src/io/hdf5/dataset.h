/* Opens a dataset wherever links lead, and finds out whether its own storage can be read. */
#ifndef SB_HDF5_DATASET_H
#define SB_HDF5_DATASET_H

#include "src/io/hdf5/common.h"

/* Is told of each file that is opened on the way. */
struct sb_file_watcher {
    void (*see)(void *context, const char *path);
    void *context;
};

#define SB_HDF5_MISSING "is missing" /* The reason if no object has that name. */

/* Returns the dataset, or else a negative number and the reason, which follows the dataset's name
 * in a message. `watcher` may be NULL. Nothing here refuses. */
hid_t sb_hdf5_open_dataset(hid_t file, const char *name, const struct sb_file_watcher *watcher,
                           struct sb_text *reason);

/* The path of the file that holds an object, to be freed. */
char *sb_hdf5_holder(hid_t object);

/* Finds the source of a virtual dataset in `holder` where HDF5 would. Returns a path to be freed,
 * or NULL. */
char *sb_hdf5_find_source(const char *holder, const char *source);

/* How many leading bytes of a dataset are really in the raw files that it names: all, if it names
 * none. If some are absent, there is a reason, as above. */
int64_t sb_hdf5_raw_bytes(hid_t dataset, int64_t bytes, const struct sb_file_watcher *watcher,
                          struct sb_text *reason);

#endif
