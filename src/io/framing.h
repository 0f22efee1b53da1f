/* What stands round the elements in an npy or a TIFF file. They lie in one piece and in this
 * machine's byte order, so that every rank can write its own: which libtiff does not allow for. */
#ifndef SB_FRAMING_H
#define SB_FRAMING_H

#include <stdio.h>

#include "src/io/output.h"

enum { SB_HEADER_BYTES = 4096 };

/* Refuses, naming `path`, an array that ImageJ could not open. */
void sb_check_tiff_array(const char *path, const struct sb_dataset *array);

/* Each leaves room for the elements from SB_HEADER_BYTES on. Errors show in ferror(). */
void sb_frame_npy(FILE *file, const struct sb_dataset *array);
void sb_frame_tiff(FILE *file, const struct sb_dataset *array);

#endif
