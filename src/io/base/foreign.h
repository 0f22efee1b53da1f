/* Formats that people will try and splitbox does not read. */
#ifndef SB_FOREIGN_H
#define SB_FOREIGN_H

#include "src/io/base/reader.h"

#define SB_CONVERT_TO_OME "convert it to OME-TIFF, as with bioformats2raw and raw2ometiff"

/* If the file is in such a format, returns words that follow its name in a message. They name the
 * format, and say what to do. Otherwise returns NULL. */
const char *sb_foreign_advice(const struct sb_file_start *start);

#endif
