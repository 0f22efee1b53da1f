/* VDIF, the format of radio interferometry, with real samples of 2 bits and one channel a thread.
 */
#ifndef SB_VDIF_FORMAT_H
#define SB_VDIF_FORMAT_H

#include "src/io/base/reader.h"
#include "src/io/base/writer.h"

/* It gives float32 [threads, samples], with the threads in the order of their numbers. */
extern const struct sb_format sb_vdif_format;

/* It takes the frames that framing.h makes, through sb_append_to_output(). */
extern const struct sb_writer sb_vdif_writer;

#endif
