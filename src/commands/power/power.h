/* The parts of the command `power` that its benchmark also uses. */
#ifndef SB_COMMANDS_POWER_POWER_H
#define SB_COMMANDS_POWER_POWER_H

#include "src/methods/fourier/measurement.h"

struct sb_power_options {
    double box_len;
    const char *cross;
    struct sb_wanted_spectra wanted;
    bool subtract_shot_noise;
    int64_t dims;
    struct sb_distribution distribution;
};

/* Describes the transforms of an array, or refuses its shape. Messages call the array `name`. */
struct sb_problem sb_describe_power(const struct sb_power_options *opt,
                                    const struct sb_shape *shape, enum sb_precision precision,
                                    const char *name);

#endif
