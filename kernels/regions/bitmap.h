/* A bitmap that can tell at once how many bits are set before any position. That count is used to
 * number the runs of an image (components.h) and the roots of a forest (forest.h). */
#ifndef SB_BITMAP_H
#define SB_BITMAP_H

#include "kernels/base/device.h"
#include "kernels/base/loops.h"

enum { SB_WORD_BITS = 32 };

struct __attribute__((aligned(8))) sb_bit_word {
    uint32_t bits;  /* The lowest bit comes first. */
    int32_t before; /* The number of bits that are set in the earlier words. */
};

SB_POINT int sb_bits_set(uint32_t bits)
{
#ifdef __CUDA_ARCH__
    return __popc(bits);
#else
    return __builtin_popcount(bits);
#endif
}

/* Returns how many bits of the bitmap are set before the given bit of this word. */
SB_POINT int32_t sb_bits_before(struct sb_bit_word word, int bit)
{
    return word.before + sb_bits_set(word.bits & ((1U << bit) - 1));
}

/* Returns the same count, but including the given bit. */
SB_POINT int32_t sb_bits_up_to(struct sb_bit_word word, int bit)
{
    return word.before + sb_bits_set(word.bits << (SB_WORD_BITS - 1 - bit));
}

/* Returns how many words to allocate for a bitmap of `count` words. The first of the extra words
 * gets the total count in its `before`. */
int64_t sb_bitmap_room(int64_t count);

/* Sets `before` in `count` words and in the word after them. It runs in the queue SB_COMPUTE. */
void sb_count_bits(const struct sb_device *device, struct sb_bit_word *words, int64_t count);

#endif
