/* The parts of the command `ics` that its benchmark also uses. */
#ifndef SB_COMMANDS_ICS_ICS_H
#define SB_COMMANDS_ICS_ICS_H

#include "src/commands/shared/linear.h"
#include "src/methods/cosmology/ics.h"
#include "src/run/job.h"

struct sb_ics_options {
    struct sb_ics_recipe recipe;
    struct sb_shape hires_dim;
    int64_t lowres_dim, lpt;
    struct sb_linear_options given;
    struct sb_distribution distribution;
};

/* Refuses options that contradict each other. */
void sb_check_ics_options(const struct sb_step *step);

/* Collective. Completes `opt->recipe`. It sets the sizes of the high- and low-resolution grids. It
 * also opens --density if that is given, and otherwise prepares the power spectrum. */
void sb_complete_ics_recipe(struct sb_job *job, struct sb_ics_options *opt);

#endif
