/* White noise that has been smoothed with a sigma of 4, which looks like blobs or grains. */
#ifndef SB_BENCH_SMOOTH_NOISE_H
#define SB_BENCH_SMOOTH_NOISE_H

#include "src/methods/stacks/stack.h"

/* Makes a range of the stack's elements in host memory. The range must be whole rows of a stack of
 * frames, or whole slices of a stack of volumes. An element has the same value whichever rank makes
 * it. The white noise of frames is sb_trial_value(). The noise of volumes is scaled to a variance
 * of 1. */
void sb_make_smooth_noise(const struct sb_stack *stack, struct sb_range elements, float *to);

#endif
