/* Cuts series of samples into VDIF frames. Nothing here is collective. */
#ifndef SB_VDIF_FRAMING_H
#define SB_VDIF_FRAMING_H

#include "src/io/vdif/header.h"
#include "src/io/vdif/time.h"

/* A frame has a multiple of SB_VDIF_WORD_SAMPLES samples, and at most SB_VDIF_MOST_SAMPLES. */
enum { SB_VDIF_WORD_SAMPLES = 32, SB_VDIF_MOST_SAMPLES = 32768 };

struct sb_vdif_framing {
    struct sb_vdif_header first;
    int64_t sets, sets_per_second;
};

/* Chooses the longest frames such that a second holds a whole number of them, and one of them
 * begins at `start`. If no length will do, the result has 0 `sets`. `rate` is in Hz. */
struct sb_vdif_framing sb_vdif_choose_framing(int64_t rate, struct sb_vdif_time start,
                                              int64_t samples);

/* Makes a frame of `count` samples, followed by zeros if it has room for more. The thresholds are
 * at 0 and at plus and minus `sigma`, and a sample on a threshold gets the level above it. */
void sb_vdif_make_frame(const struct sb_vdif_framing *framing, int64_t set, int thread,
                        const double *samples, int64_t count, double sigma, uint8_t *frame);

#endif
