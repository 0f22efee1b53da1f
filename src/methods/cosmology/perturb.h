/* 21cmFAST's perturbed field: particles moved by Lagrangian perturbation theory and deposited on
 * the low-resolution grid. Every function is collective. */
#ifndef SB_PERTURB_H
#define SB_PERTURB_H

#include "src/methods/cosmology/ics.h"

struct sb_particles {
    int64_t hires[3], lowres[3];
    double box_len;
    struct sb_cosmology cosmology;
    bool second_order;
};

/* Takes the next block of a load of floats, and fills it from a field. Returns false once there is
 * none. It may refuse. */
struct sb_particle_source {
    bool (*fill_next)(void *context, enum sb_ics_field field, struct sb_transfer *load,
                      struct sb_block *block);
    void *context;
};

struct sb_perturb;

/* Sizes the work and allocates nothing. The owner gets the result, and the time spent on reading
 * and exchanging goes to the report. */
struct sb_perturb *sb_plan_perturb(struct sb_owner *owner, struct sb_report *report,
                                   struct sb_boxes *boxes, const struct sb_particles *particles,
                                   const struct sb_distribution *distribution);

void sb_load_particles(struct sb_perturb *perturb, struct sb_particle_source source);

/* Leaves the density contrast in the box that it returns. */
struct sb_box *sb_perturb_density(struct sb_perturb *perturb, double redshift);

/* Replaces that density by the velocity along z, in Mpc/s. */
void sb_perturb_velocity(struct sb_perturb *perturb, double redshift);

#endif
