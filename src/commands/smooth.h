/* The parts of the command `smooth` that its benchmark also uses. */
#ifndef SB_COMMANDS_SMOOTH_H
#define SB_COMMANDS_SMOOTH_H

#include "src/cli/options.h"
#include "src/methods/stacks/convolution.h"

struct sb_smooth_options {
    struct sb_reals sigma;
    int64_t dims;
};

/* Describes the Gaussian filter. `sigma` must hold one width for all axes of an image, or one width
 * for each axis. Any other count is refused. */
struct sb_stack_convolution sb_describe_gaussian(const struct sb_reals *sigma,
                                                 struct sb_stack stack);

#endif
