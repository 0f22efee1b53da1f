/* HDF5 files, which netCDF-4 and MATLAB 7.3 files are too. */
#ifndef SB_HDF5_FORMAT_H
#define SB_HDF5_FORMAT_H

#include "src/io/base/reader.h"
#include "src/io/base/writer.h"

extern const struct sb_format sb_hdf5_format;
extern const struct sb_writer sb_hdf5_writer;

/* The version of the library. */
struct sb_text sb_hdf5_version(void);

#endif
