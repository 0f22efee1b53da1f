/* The kernels of bitmap.h, which make a prefix sum in several levels. The lowest level is the
 * bitmap. In each higher level, the `bits` of a word hold the sum of GROUP words of the level
 * below. */
#ifndef SB_BITMAP_POINTS_H
#define SB_BITMAP_POINTS_H

#include "kernels/pointwise/launch.h"
#include "kernels/regions/bitmap.h"

enum { GROUP = 8 };

/* The lower level has room for whole groups, but only `count` of its words have a value. */
struct levels {
    struct sb_bit_word *lower, *upper;
    int64_t count;
    bool has_sums; /* The lower level is not the bitmap itself. */
    bool is_top;   /* The lower level is a single group, and has no upper level. */
};

SB_DEVICE_POINT int32_t value_of(struct levels a, int64_t index)
{
    uint32_t bits = index < a.count ? a.lower[index].bits : 0;
    return a.has_sums ? (int32_t)bits : sb_bits_set(bits);
}

#define SB_SUFFIX

SB_DEVICE_POINT void sum_group_at(struct levels a, int64_t group)
{
    int32_t sum = 0;
    SB_UNROLLED
    for (int i = 0; i < GROUP; i++)
        sum += value_of(a, group * GROUP + i);
    a.upper[group].bits = sum;
}
SB_KERNEL_OF(levels, sum_group)

SB_DEVICE_POINT void spread_group_at(struct levels a, int64_t group)
{
    int32_t before = a.is_top ? 0 : a.upper[group].before, values[GROUP];
    SB_UNROLLED
    for (int i = 0; i < GROUP; i++)
        values[i] = value_of(a, group * GROUP + i);
    SB_UNROLLED
    for (int i = 0; i < GROUP; i++) {
        a.lower[group * GROUP + i].before = before;
        before += values[i];
    }
}
SB_KERNEL_OF(levels, spread_group)

#undef SB_SUFFIX

#endif
