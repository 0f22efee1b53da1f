/* Finds which pixels of a reference count in a fit, and from that how many levels its pyramid can
 * have. */
#ifndef SB_DIC_WEIGHTS_H
#define SB_DIC_WEIGHTS_H

#include "src/io/input.h"
#include "src/methods/dic/pyramid.h"
#include "src/methods/stacks/stack.h"
#include "src/run/owner.h"
#include "src/run/report.h"

/* The mask at each level, from 0 to 1, in host memory. */
struct sb_masks {
    float *levels[SB_MOST_LEVELS];
};

/* Collective. Reads the mask, which may be NULL. Refuses a mask that is negative or leaves too few
 * pixels, with a message that names `option`. Sets the pyramid's number of levels, and the size,
 * window and margin of each level. */
struct sb_masks sb_shape_pyramid(struct sb_owner *owner, struct sb_report *report,
                                 const struct sb_stack *stack, struct sb_input *mask,
                                 const char *option, int most_levels, struct sb_pyramid *pyramid);

/* Sets the weight plane of level `index`, and returns the sum of the weights in its window. */
double sb_weigh_level(const struct sb_pyramid *pyramid, int index, const struct sb_masks *masks);

#endif
