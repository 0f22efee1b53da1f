/* The parts of the command `shift` that its benchmark also uses. */
#ifndef SB_COMMANDS_SHIFT_H
#define SB_COMMANDS_SHIFT_H

#include "src/cli/step.h"
#include "src/methods/stacks/convolution.h"

struct sb_shift_options {
    double by[3]; /* dx, dy and dz */
    const char *shifts, *undo;
    enum sb_weighting interp;
    int64_t dims;
};

/* Tells whether the step has --dx, --dy or --dz. */
bool sb_has_one_shift(const struct sb_step *step);

/* Refuses --dz for frames. */
void sb_check_shift_along_z(const struct sb_step *step);

#endif
