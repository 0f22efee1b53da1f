/* Opens a dataset, following any links, and checks that the files that hold its data are there. */
#ifndef SB_HDF5_DATASET_H
#define SB_HDF5_DATASET_H

#include "src/io/hdf5/common.h"

/* A callback that gets the path of each file that is opened on the way to a dataset. */
struct sb_file_watcher {
    void (*see)(void *context, const char *path);
    void *context;
};

#define SB_HDF5_MISSING "is missing" /* The reason if no object has that name. */

/* Returns the open dataset. On failure it returns a negative number, and sets `reason` to words
 * that can follow the dataset's name in a message. `watcher` may be NULL. Nothing here refuses. */
hid_t sb_hdf5_open_dataset(hid_t file, const char *name, const struct sb_file_watcher *watcher,
                           struct sb_text *reason);

/* Returns the path of the file that holds an object, to be freed. */
char *sb_hdf5_holder(hid_t object);

/* Looks for the source file of a virtual dataset in the places where HDF5 would look. `holder` is
 * the file that holds the virtual dataset. Returns a path to be freed, or NULL. */
char *sb_hdf5_find_source(const char *holder, const char *source);

/* A dataset may keep its `bytes` in external raw files. Returns how many of them, counted from the
 * start, are really there. That is all of them if the dataset names no raw file. If some are
 * missing, `reason` is set as by sb_hdf5_open_dataset(). */
int64_t sb_hdf5_raw_bytes(hid_t dataset, int64_t bytes, const struct sb_file_watcher *watcher,
                          struct sb_text *reason);

#endif
