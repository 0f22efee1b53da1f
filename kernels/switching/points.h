/* The code for steps.h that both devices share, for every type of pixel. SB_LANES is the number of
 * neighbouring pixels that one thread follows. */
#ifndef SB_STEPS_POINTS_H
#define SB_STEPS_POINTS_H

#include <math.h>

#include "kernels/pointwise/launch.h"

__extension__ typedef __int128 sb_int128;

struct forget_steps {
    struct sb_best_step *best;
};

SB_POINT void forget_steps_at(struct forget_steps a, int64_t i)
{
    struct sb_best_step none = {INFINITY, 0, 0};
    a.best[i] = none;
}

#define SB_SUFFIX
SB_KERNEL(forget_steps)
#undef SB_SUFFIX

/* Returns the offset in the source at which frame `t` starts. The frame may lie beyond an end of
 * the stack. */
SB_POINT int64_t frame_start(const struct sb_step_search *search, int64_t t)
{
    t = sb_frame_within(search->rule.edge, search->stack_frames, t);
    return (t - search->source_first) * search->pixels;
}

SB_POINT void offer_step(struct sb_best_step *best, struct sb_best_step step)
{
    if (sb_is_better_step(step, *best))
        *best = step;
}

#define sb_sum int32_t
#define SB_IS_EXACT true
#define sb_pixel uint8_t
#define SB_SUFFIX _u8
#include "kernels/switching/scan.h"
#define sb_pixel uint16_t
#define SB_SUFFIX _u16
#include "kernels/switching/scan.h"
#define sb_pixel int16_t
#define SB_SUFFIX _i16
#include "kernels/switching/scan.h"
#undef sb_sum

#define sb_sum sb_int128
#define sb_pixel uint64_t
#define SB_SUFFIX _u64
#include "kernels/switching/scan.h"
#define sb_pixel int64_t
#define SB_SUFFIX _i64
#include "kernels/switching/scan.h"
#undef sb_sum
#undef SB_IS_EXACT

#define sb_sum double
#define SB_IS_EXACT false
#define sb_pixel float
#define SB_SUFFIX _f32
#include "kernels/switching/scan.h"
#define sb_pixel double
#define SB_SUFFIX _f64
#include "kernels/switching/scan.h"

/* Searches `count` pixels from `first` on. The count is at most SB_LANES. */
SB_POINT void scan_pixels(const struct sb_step_search *search, int64_t first, int count)
{
    if (search->type == SB_U8_PIXELS)
        scan_u8(search, first, count);
    else if (search->type == SB_U16_PIXELS)
        scan_u16(search, first, count);
    else if (search->type == SB_I16_PIXELS)
        scan_i16(search, first, count);
    else if (search->type == SB_U64_PIXELS)
        scan_u64(search, first, count);
    else if (search->type == SB_I64_PIXELS)
        scan_i64(search, first, count);
    else if (search->type == SB_F32_PIXELS)
        scan_f32(search, first, count);
    else
        scan_f64(search, first, count);
}

#endif
