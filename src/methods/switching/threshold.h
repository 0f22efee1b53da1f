/* The height that a step needs to stand out from the noise. */
#ifndef SB_SWITCHING_THRESHOLD_H
#define SB_SWITCHING_THRESHOLD_H

#include "src/methods/switching/noise.h"

/* The share of the pixels without a step that may be given one. */
#define SB_FALSE_SHARE 1e-3

struct sb_threshold_scales {
    /* How many times higher the thresholds are than if the noise were known exactly. */
    double caution;
    /* The threshold of independent frames whose noise is known to be 1. */
    double white;
};

/* Sets each pixel's threshold so that noise alone passes it, at any frame of the stack, in about
 * SB_FALSE_SHARE of the pixels. Thresholds are positive, or NaN where the variance is. It completes
 * `noise` by deciding what in it is signal. Not collective. */
struct sb_threshold_scales sb_find_thresholds(const struct sb_switching *switching,
                                              struct sb_noise *noise, float *thresholds);

#endif
