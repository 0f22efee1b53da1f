/* The parts of the command `watershed` that its benchmark also uses. */
#ifndef SB_COMMANDS_WATERSHED_H
#define SB_COMMANDS_WATERSHED_H

#include "src/cli/step.h"
#include "src/methods/watershed/flood.h"

struct sb_watershed_options {
    int64_t dims;
    bool invert;
    double min_depth, min_value;
    const char *mask, *markers, *intensity;
};

/* Describes the watershed that the step asks for. The caller adds any mask and markers, and then
 * calls sb_set_up_watershed(). */
struct sb_watershed sb_describe_watershed(const struct sb_step *step, struct sb_stack stack);

#endif
