/* Reads and writes NIfTI files, plain or compressed with gzip. */
#ifndef SB_NIFTI_FORMAT_H
#define SB_NIFTI_FORMAT_H

#include "src/base/allocation.h"
#include "src/io/base/reader.h"
#include "src/io/base/writer.h"

extern const struct sb_format sb_nifti_format;
extern const struct sb_writer sb_nifti_writer, sb_nifti_gzip_writer;

#endif
