/* The frame at which each pixel of a stack steps.
 *
 * The change at frame t is the sum of the h frames after it, less that of the h frames that end at
 * t - gap. Its score is the change or its negative, and the step is the first least score. */
#ifndef SB_STEPS_H
#define SB_STEPS_H

#include <stdalign.h>

#include "kernels/base/device.h"
#include "kernels/base/grid.h"

/* Sums of this many 16-bit pixels fit in 32 bits, and the rounding of 64-bit ones does too. */
enum { SB_LARGEST_HALF_WIDTH = 16384 };

enum sb_polarity { SB_FALLING, SB_RISING, SB_EITHER_WAY };
enum sb_edge { SB_REFLECT, SB_NEAREST };

struct sb_step_rule {
    int half_width, gap;
    enum sb_polarity polarity;
    enum sb_edge edge;
};

/* The frame that stands for frame `t`, which may lie beyond an end of the stack. */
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

/* A pixel's best step so far. Of two, the one that is less in the order of these members wins. */
struct sb_best_step {
    alignas(16) double score; /* Minus infinity if the pixel is not finite somewhere. */
    int32_t rest;             /* What rounding has taken from an integer score. */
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
    const void *source; /* From frame `source_first` on, all that the windows need. */
    int64_t source_first, stack_frames, pixels;
    struct sb_range frames; /* Those that are tried. */
    struct sb_best_step *best;
};

/* Both run in SB_COMPUTE. The second improves on `best`. */
void sb_forget_steps(const struct sb_device *device, struct sb_best_step *best, int64_t pixels);
void sb_search_steps(const struct sb_device *device, const struct sb_step_search *search);

void sb_cuda_search_steps(const struct sb_device *device, const struct sb_step_search *search);

#endif
