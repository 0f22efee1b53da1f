/* From no knowledge of a frame to its fit at level 0. */
#ifndef SB_DESCENT_H
#define SB_DESCENT_H

#include "src/methods/dic/fit.h"

/* What sb_fit_frames() takes on the host for each frame. */
int64_t sb_descent_bytes(const struct sb_reference *reference);

/* Passes over the fits that are idle. A frame that is not finite has not settled. */
void sb_fit_frames(const struct sb_fitter *fitter, struct sb_fit *fits);

#endif
