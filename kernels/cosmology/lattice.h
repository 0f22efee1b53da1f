/* Makes the particles of a simulation, which start on a cubic lattice with one particle in each
 * cell. The kernels run in the queue SB_COMPUTE. */
#ifndef SB_LATTICE_H
#define SB_LATTICE_H

#include "kernels/base/device.h"

enum { SB_HIGHEST_ORDER = 3 };

/* The displacements on a rank's part of the lattice. There is a term for each order of Lagrangian
 * perturbation theory and each axis. */
struct sb_displacements {
    struct sb_grid grid; /* How the terms are laid out. Its `data` is not used. */
    int order;
    const float *terms[SB_HIGHEST_ORDER][3];
};

enum sb_particle_property {
    SB_POSITIONS,   /* Three doubles, wrapped into the box. */
    SB_VELOCITIES,  /* Three floats. */
    SB_IDENTIFIERS, /* The number of the particle's cell, as a uint64_t. */
    SB_MASSES,      /* A float. */
    SB_PARTICLE_PROPERTIES,
};

/* A position or a velocity is found by summing the terms in double precision, with a weight for
 * each order. */
struct sb_particle_scales {
    double box_len, mass;
    double position_weights[SB_HIGHEST_ORDER], velocity_weights[SB_HIGHEST_ORDER];
};

/* Stores one property of the particles in some of the lattice's rows. The rows are numbered
 * consecutively through the rank's planes. */
void sb_make_particles(const struct sb_device *device, const struct sb_displacements *lattice,
                       const struct sb_particle_scales *scales, enum sb_particle_property property,
                       struct sb_range rows, void *to);

#endif
