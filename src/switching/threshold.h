/* The height that a step needs to stand out from the noise. */
#ifndef SB_SWITCHING_THRESHOLD_H
#define SB_SWITCHING_THRESHOLD_H

#include "src/switching/noise.h"

/* Sets each pixel's threshold so that noise alone passes it, at any frame of the stack, in about
 * one pixel of a thousand. Thresholds are positive, or NaN where the variance is. It corrects
 * the variances of the pixels that do not pass. Returns how many times higher the thresholds are
 * than they would be if the noise were known exactly. Not collective. */
double sb_find_thresholds(const struct sb_switching *switching, struct sb_noise *noise,
                          float *thresholds);

#endif
