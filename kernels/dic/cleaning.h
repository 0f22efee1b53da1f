/* Kernels for a fixed pattern: structure that belongs to the camera or the lighting, and so stays
 * put while the sample moves. They run in SB_COMPUTE. */
#ifndef SB_CLEANING_H
#define SB_CLEANING_H

#include "kernels/dic/correlation.h"

/* Writes the texture of each frame to `cleaned`, without the usual fixed patterns:
 *
 * - A pixel that lies far outside the range of its neighbours takes their value.
 * - A blur of the frame, made by halving it `halvings` times, is subtracted.
 * - The median of each column, and then of each row, is subtracted.
 * - The rest is divided by its local size, so that a speck of dust counts only by its area.
 *
 * `work` is as large as the frames, which have at least 8 x 8 pixels. */
void sb_clean_frames(const struct sb_device *device, const float *frames, struct sb_images cleaned,
                     int halvings, float *work);

/* Fades cleaned frames where they are locally the same as the cleaned reference. A speck of dust
 * that outshines the sample is the same in both, and so drops out. */
void sb_fade_unchanged(const struct sb_device *device, const float *reference,
                       struct sb_images cleaned, int halvings, float *work);

/* Weighted sums over one row of a window, for the reference f, a frame g and a displacement d.
 *
 * The residual is g(x + d) - f(x), and the reverse is f(x + d) - g(x). If d is right, the sample
 * cancels in the residual. A fixed pattern P leaves P(x + d) - P(x) in both, and noise leaves
 * nothing that they share. */
struct sb_pattern_sums {
    float residual_squares, reverse_squares, products;
};

/* Sets [count][the window's rows]. A warp with an offset of NaN gets zeros. */
void sb_sum_patterns(const struct sb_device *device, const struct sb_level *level,
                     const struct sb_warp *warps, const struct sb_lighting *lightings,
                     int64_t count, struct sb_pattern_sums *sums);

#endif
