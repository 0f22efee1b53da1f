/* What shift shares with its benchmark. */
#ifndef SB_COMMANDS_SHIFT_H
#define SB_COMMANDS_SHIFT_H

#include "src/cli/step.h"
#include "src/methods/stacks/convolution.h"

struct sb_shift_options {
    double by[2]; /* dx and dy */
    const char *shifts, *undo;
    enum sb_weighting interp;
};

/* Tells whether the step has --dx or --dy. */
bool sb_has_one_shift(const struct sb_step *step);

#endif
