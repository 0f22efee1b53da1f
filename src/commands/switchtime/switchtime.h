/* The parts of the command `switchtime` that its benchmark also uses. */
#ifndef SB_COMMANDS_SWITCHTIME_SWITCHTIME_H
#define SB_COMMANDS_SWITCHTIME_SWITCHTIME_H

#include "src/cli/options.h"
#include "src/methods/switching/search.h"

struct sb_switchtime_options {
    int gap;
    int64_t half_width;
    enum sb_polarity polarity;
    enum sb_edge edge;
    struct sb_either min_height;
    bool avalanches;
};

/* Describes the search in a stack, or refuses its shape. Messages call the stack `name`. */
struct sb_switching sb_describe_switching(const struct sb_switchtime_options *opt,
                                          struct sb_stack stack, const char *name);

#endif
