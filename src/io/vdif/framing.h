/* Cuts series into VDIF frames. Nothing here is collective. */
#ifndef SB_VDIF_FRAMING_H
#define SB_VDIF_FRAMING_H

#include "src/io/vdif/header.h"
#include "src/io/vdif/time.h"

/* The samples of a frame are a multiple of the first, and at most the second. */
enum { SB_VDIF_WORD_SAMPLES = 32, SB_VDIF_MOST_SAMPLES = 32768 };

struct sb_vdif_framing {
    struct sb_vdif_header first;
    int64_t sets, sets_per_second;
};

/* Takes the longest frames of which a second has a whole number, and of which one begins at
 * `start`. There are no sets if no length will do. `rate` is in Hz. */
struct sb_vdif_framing sb_vdif_choose_framing(int64_t rate, struct sb_vdif_time start,
                                              int64_t samples);

/* Makes a frame of `count` samples, followed by zeros if it has room for more. The thresholds are
 * at 0 and at plus and minus `sigma`, and a sample on a threshold gets the level above it. */
void sb_vdif_make_frame(const struct sb_vdif_framing *framing, int64_t set, int thread,
                        const double *samples, int64_t count, double sigma, uint8_t *frame);

#endif
