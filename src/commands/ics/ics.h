/* What ics shares with its benchmark. */
#ifndef SB_COMMANDS_ICS_ICS_H
#define SB_COMMANDS_ICS_ICS_H

#include "src/methods/cosmology/ics.h"
#include "src/run/job.h"

enum sb_power_units { SB_PER_H, SB_IN_MPC };

struct sb_ics_options {
    struct sb_ics_recipe recipe;
    struct sb_shape hires_dim;
    int64_t lowres_dim, lpt;
    struct sb_cosmology cosmology;
    const char *power_spectrum, *density;
    enum sb_power_units power_units;
    struct sb_distribution distribution;
};

/* Refuses options that contradict each other. */
void sb_check_ics_options(const struct sb_step *step);

/* Collective. Sizes both grids, and opens the density or makes the spectrum. */
void sb_complete_ics_recipe(struct sb_job *job, struct sb_ics_options *opt);

#endif
