/* Reads and writes HDF5 files. The files of netCDF-4 and of MATLAB 7.3 are HDF5 files too. */
#ifndef SB_HDF5_FORMAT_H
#define SB_HDF5_FORMAT_H

#include "src/base/allocation.h"
#include "src/io/base/reader.h"
#include "src/io/base/writer.h"

extern const struct sb_format sb_hdf5_format;
extern const struct sb_writer sb_hdf5_writer;

/* Returns the version of the HDF5 library. */
struct sb_text sb_hdf5_version(void);

#endif
