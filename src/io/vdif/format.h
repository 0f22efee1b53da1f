/* Reads and writes VDIF, the format of radio interferometry. The samples must be real and have 2
 * bits, and each thread (VDIF's word for a signal) must have one channel. */
#ifndef SB_VDIF_FORMAT_H
#define SB_VDIF_FORMAT_H

#include "src/base/allocation.h"
#include "src/io/base/reader.h"
#include "src/io/base/writer.h"

/* The reader gives float32 [threads, samples], with the threads in the order of their numbers. If
 * only the first second shows the rate, the attribute unconfirmed_rate repeats sample_rate. */
extern const struct sb_format sb_vdif_format;

/* The writer takes the frames that framing.h makes, through sb_append_to_output(). */
extern const struct sb_writer sb_vdif_writer;

#endif
