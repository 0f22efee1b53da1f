/* Reads and writes MRC2014, the format of electron microscopy. Older MRC files can be read too. */
#ifndef SB_MRC_FORMAT_H
#define SB_MRC_FORMAT_H

#include "src/base/allocation.h"
#include "src/io/base/reader.h"
#include "src/io/base/writer.h"

extern const struct sb_format sb_mrc_format;
extern const struct sb_writer sb_mrc_writer;

#endif
