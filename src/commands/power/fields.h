/* Opens the one or two inputs of `power`, and finds their cell size and their shot noise. */
#ifndef SB_COMMANDS_POWER_FIELDS_H
#define SB_COMMANDS_POWER_FIELDS_H

#include "src/commands/power/power.h"
#include "src/run/job.h"

struct sb_power_fields {
    int count;
    struct sb_input *inputs[2];
    struct sb_problem problem;
    double cell;                          /* The length of a cell's side. */
    const struct sb_input *length_source; /* The input that records this length, or NULL. */
    double shot_noise[2];                 /* It is NaN for an input that records none. */
    double subtracted[2]; /* The noise that is subtracted from each field's power. */
};

/* Collective. Opens the inputs, and sets --box-len from them if it is not given. Refuses two inputs
 * whose grids differ. */
struct sb_power_fields sb_open_power_fields(struct sb_job *job, struct sb_power_options *opt);

#endif
