/* The parts of the command `distance` that its benchmark also uses. */
#ifndef SB_COMMANDS_DISTANCE_H
#define SB_COMMANDS_DISTANCE_H

#include "src/cli/options.h"

struct sb_distance_options {
    int64_t dims;
    struct sb_either min_value;
};

#endif
