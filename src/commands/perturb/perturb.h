/* The parts of the command `perturb` that its benchmark also uses. */
#ifndef SB_COMMANDS_PERTURB_H
#define SB_COMMANDS_PERTURB_H

#include "src/cli/options.h"
#include "src/run/array/boxes.h"

struct sb_perturb_options {
    struct sb_reals redshift;
    int64_t lpt;
    struct sb_distribution distribution;
};

#endif
