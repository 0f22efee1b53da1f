/* Looks for a second motion, which is a shifted copy of the reference that remains in the residual
 * of a fit. It shows that the frame has two layers that move differently. */
#ifndef SB_SECOND_MOTION_H
#define SB_SECOND_MOTION_H

#include "src/methods/dic/fit.h"

struct sb_second_motion {
    bool is_found; /* The copy is too strong for noise to explain it. */
    /* All parts of the frame show the copy. A deformation or a moving object would show in only
     * some parts. */
    bool is_everywhere;
    /* The shift relative to the fit, in whole pixels of the level. A shift of under a pixel gives
     * 1. */
    double shift[2];
};

/* Sets `is_found` and `shift` for each frame, at level `index` of the pyramid. An idle fit has no
 * second motion. */
void sb_find_second_motions(const struct sb_fitter *fitter, int index, const struct sb_fit *fits,
                            struct sb_second_motion *motions);

/* Sets `is_everywhere` for the motions that have been found, unless their fits are idle. This takes
 * nine times as many transforms as finding them. */
void sb_locate_second_motions(const struct sb_fitter *fitter, int index, const struct sb_fit *fits,
                              struct sb_second_motion *motions);

#endif
