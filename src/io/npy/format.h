/* Reads and writes NumPy's .npy files. */
#ifndef SB_NPY_FORMAT_H
#define SB_NPY_FORMAT_H

#include "src/base/allocation.h"
#include "src/io/base/reader.h"
#include "src/io/base/writer.h"

extern const struct sb_format sb_npy_format;
extern const struct sb_writer sb_npy_writer;

#endif
