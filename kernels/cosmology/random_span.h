/* The random bits of consecutive modes along z, for the CPU. */
#ifndef SB_RANDOM_SPAN_H
#define SB_RANDOM_SPAN_H

#include "kernels/base/types.h"

enum { SB_SPAN = 256 };

/* The two words of sb_mode_bits() that a mode uses, for each mode of a span. */
struct sb_span_bits {
    uint32_t a[SB_SPAN], b[SB_SPAN];
};

/* `z` holds at most SB_SPAN indices along an axis of `length` cells. */
void sb_draw_span_bits(struct sb_span_bits *bits, uint64_t seed, int mx, int my, struct sb_range z,
                       int length);

#endif
