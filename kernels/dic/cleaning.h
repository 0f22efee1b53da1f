/* Kernels that remove and detect a fixed pattern. A fixed pattern is structure that belongs to the
 * camera or the lighting, and so stays in place while the sample moves. The kernels run in the
 * queue SB_COMPUTE. */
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
 * that is brighter than the sample is the same in both images, and so drops out. */
void sb_fade_unchanged(const struct sb_device *device, const float *reference,
                       struct sb_images cleaned, int halvings, float *work);

/* Weighted sums over one row of a window, which show whether there is a fixed pattern.
 *
 * Let f be the reference, g a frame and d a displacement. The residual is g(x + d) - f(x), and the
 * reverse residual is f(x + d) - g(x). If d is right, the sample cancels in the residual. A fixed
 * pattern P leaves P(x + d) - P(x) in both differences, whereas noise leaves nothing that they have
 * in common. */
struct sb_pattern_sums {
    float residual_squares, reverse_squares, products;
};

/* Sets `sums`, which is [count][the window's rows]. The sums of a warp whose offset is NaN are
 * zero. */
void sb_sum_patterns(const struct sb_device *device, const struct sb_level *level,
                     const struct sb_warp *warps, const struct sb_lighting *lightings,
                     int64_t count, struct sb_pattern_sums *sums);

#endif
