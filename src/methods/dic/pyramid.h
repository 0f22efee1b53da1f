/* A block's frames, smoothed, as splines at every level. */
#ifndef SB_PYRAMID_H
#define SB_PYRAMID_H

#include "kernels/dic/correlation.h"

#define SB_LARGEST_SMOOTHING 20

enum { SB_MOST_LEVELS = 16 };

/* Level 0 is the frame itself, and pixel i of the next lies on pixel 2i of the one before. */
struct sb_pyramid {
    double sigma;
    int count;
    struct sb_level levels[SB_MOST_LEVELS];
    int32_t *starts;
    float *weights, *scratch;
};

/* Gives the levels room for their frames. It serves any smaller sigma too. */
void sb_place_pyramid(struct sb_pyramid *pyramid, const struct sb_device *device, int64_t frames,
                      struct sb_arena *arena);

void sb_build_pyramid(const struct sb_pyramid *pyramid, const struct sb_device *device,
                      const float *source, int64_t frames);

/* Its level 0 alone with half the sigma, in the same room, and with other planes of a reference. */
struct sb_pyramid sb_sharper_pyramid(const struct sb_pyramid *pyramid, float *planes);

#endif
