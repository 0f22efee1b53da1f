/* Finds the frame at which each pixel of a stack steps, which means that its value jumps.
 *
 * Let h be the half width. The change at frame t is the sum of a window of the h frames after t,
 * minus the sum of a window of the h frames that end at t - gap. The score is the change or its
 * negative, depending on the polarity. The step is at the first frame with the least score. */
#ifndef SB_STEPS_H
#define SB_STEPS_H

#include <stdalign.h>

#include "kernels/base/device.h"
#include "kernels/base/grid.h"

/* Sums of this many 16-bit pixels fit in 32 bits. So does the error from rounding a sum of 64-bit
 * pixels to a double. */
enum { SB_LARGEST_HALF_WIDTH = 16384 };

enum sb_polarity { SB_FALLING, SB_RISING, SB_EITHER_WAY };
enum sb_edge { SB_REFLECT, SB_NEAREST };

struct sb_step_rule {
    int half_width, gap;
    enum sb_polarity polarity;
    enum sb_edge edge;
};

/* Returns the frame that stands in for frame `t`, which may lie beyond an end of the stack. */
SB_POINT int64_t sb_frame_within(enum sb_edge edge, int64_t frames, int64_t t)
{
    if ((t < 0 || t >= frames) && edge == SB_NEAREST) {
        t = t < 0 ? 0 : frames - 1;
    } else if (t < 0 || t >= frames) {
        t = (t < 0 ? -1 - t : t) % (2 * frames);
        t = t < frames ? t : 2 * frames - 1 - t;
    }
    return t;
}

/* A pixel's best step so far. Two steps are compared member by member, and the lesser one wins. */
struct sb_best_step {
    alignas(16) double score; /* It is minus infinity if the pixel is not finite in some frame. */
    int32_t rest;  /* The part of an integer score that was lost in rounding it to a double. */
    uint32_t when; /* Twice the frame, plus 1 if the score is the negative of the change. */
};

SB_POINT bool sb_is_better_step(struct sb_best_step a, struct sb_best_step b)
{
    if (a.score != b.score)
        return a.score < b.score;
    return a.rest != b.rest ? a.rest < b.rest : a.when < b.when;
}

enum sb_pixel_type {
    SB_U8_PIXELS,
    SB_U16_PIXELS,
    SB_I16_PIXELS,
    SB_U64_PIXELS,
    SB_I64_PIXELS,
    SB_F32_PIXELS,
    SB_F64_PIXELS,
};

struct sb_step_search {
    struct sb_step_rule rule;
    enum sb_pixel_type type;
    const void *source; /* It starts at frame `source_first`, and has all that the windows need. */
    int64_t source_first, stack_frames, pixels;
    struct sb_range frames; /* The frames at which a step is tried. */
    struct sb_best_step *best;
};

/* The first function resets `best`. The second replaces each entry of `best` for which it finds a
 * better step. Both run in the queue SB_COMPUTE. */
void sb_forget_steps(const struct sb_device *device, struct sb_best_step *best, int64_t pixels);
void sb_search_steps(const struct sb_device *device, const struct sb_step_search *search);

void sb_cuda_search_steps(const struct sb_device *device, const struct sb_step_search *search);

#endif
