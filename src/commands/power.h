/* What power shares with its benchmark. */
#ifndef SB_COMMANDS_POWER_H
#define SB_COMMANDS_POWER_H

#include "src/run/array/boxes.h"
#include "src/run/array/layout.h"

struct sb_power_options {
    double box_len;
    struct sb_distribution distribution;
};

/* Describes the transform of a field, or refuses its shape. Messages call the field `name`. */
struct sb_problem sb_describe_power(const struct sb_shape *shape, enum sb_precision precision,
                                    const char *name);

#endif
