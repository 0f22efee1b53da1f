/* Chooses the writer of an output by the end of its name. Nothing here is collective. */
#ifndef SB_WRITERS_H
#define SB_WRITERS_H

#include "src/io/base/writer.h"

/* NULL if the name asks for a format that splitbox does not write. An ending of no known format
 * means HDF5. */
const struct sb_writer *sb_writer_for(const char *path);

/* Refuses a name that asks for a format which the command does not write. */
void sb_check_ending(const char *path, bool is_conversion);

#endif
