/* Whether the residual of a fit still holds a shifted copy of the reference: a second motion. */
#ifndef SB_SECOND_MOTION_H
#define SB_SECOND_MOTION_H

#include "src/methods/dic/fit.h"

struct sb_second_motion {
    bool is_found;      /* Noise cannot explain it. */
    bool is_everywhere; /* All parts of the frame show it, unlike a deformation or an object. */
    double shift[2];    /* From the fit, in whole pixels of the level. A shift of under a pixel
                           gives 1. */
};

/* Sets `is_found` and `shift` for each frame, at level `index` of the pyramid. An idle fit has no
 * second motion. */
void sb_find_second_motions(const struct sb_fitter *fitter, int index, const struct sb_fit *fits,
                            struct sb_second_motion *motions);

/* Sets `is_everywhere` for those motions, unless their fits are idle. This takes nine times as many
 * transforms. */
void sb_locate_second_motions(const struct sb_fitter *fitter, int index, const struct sb_fit *fits,
                              struct sb_second_motion *motions);

#endif
