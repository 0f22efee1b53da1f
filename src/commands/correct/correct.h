/* The parts of the command `correct` that its benchmark also uses. */
#ifndef SB_COMMANDS_CORRECT_H
#define SB_COMMANDS_CORRECT_H

#include <stdbool.h>

struct sb_correct_options {
    const char *dark, *flat, *mask;
    double despeckle;
    bool normalise;
};

#endif
