/* Fits whole frames without a first guess. The fits descend through the pyramid, from its coarsest
 * level to level 0. */
#ifndef SB_DESCENT_H
#define SB_DESCENT_H

#include "src/methods/dic/fit.h"

/* Returns the host memory that sb_fit_frames() needs for each frame. */
int64_t sb_descent_bytes(const struct sb_reference *reference);

/* Fits the frames, but skips those whose fits have `is_idle`. The fit of a frame that is not finite
 * ends without `has_settled`. */
void sb_fit_frames(const struct sb_fitter *fitter, struct sb_fit *fits);

#endif
