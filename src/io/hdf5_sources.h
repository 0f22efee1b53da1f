/* The files that hold a dataset's elements. */
#ifndef SB_HDF5_SOURCES_H
#define SB_HDF5_SOURCES_H

#include <hdf5.h>

/* The file that links have led to, then those of a virtual dataset, then NULL. The list and its
 * paths are to be freed. Refuses, with `name`, a source that is missing. */
char **sb_hdf5_sources(hid_t dataset, const char *name);

#endif
