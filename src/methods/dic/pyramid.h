/* The image pyramid of a block's frames. Each level holds the smoothed frames as splines, at half
 * the resolution of the level before. */
#ifndef SB_PYRAMID_H
#define SB_PYRAMID_H

#include "kernels/base/arena.h"
#include "kernels/dic/correlation.h"

#define SB_LARGEST_SMOOTHING 20

enum { SB_MOST_LEVELS = 16 };

/* Level 0 has the frame's own size. Pixel i of any other level lies on pixel 2i of the level
 * before. */
struct sb_pyramid {
    double sigma;
    int count;
    struct sb_level levels[SB_MOST_LEVELS];
    int32_t *starts;
    float *weights, *scratch;
};

/* Takes the memory for the frames of all levels from the arena. The memory is enough for any
 * smaller sigma too. */
void sb_place_pyramid(struct sb_pyramid *pyramid, const struct sb_device *device, int64_t frames,
                      struct sb_arena *arena);

void sb_build_pyramid(const struct sb_pyramid *pyramid, const struct sb_device *device,
                      const float *source, int64_t frames);

/* Returns a pyramid that has only level 0, with half the sigma. It uses the same memory for its
 * frames, and takes its reference from `planes`. */
struct sb_pyramid sb_sharper_pyramid(const struct sb_pyramid *pyramid, float *planes);

#endif
