/* Solves Lagrangian perturbation theory for a density of a few plane waves, term by term on the
 * host. The benchmark of particles checks its displacements against this solution. */
#ifndef SB_BENCH_WAVES_H
#define SB_BENCH_WAVES_H

#include <complex.h>

#include "kernels/cosmology/lattice.h"
#include "src/run/owner.h"

/* A plane wave adds its amplitude times exp(2 pi i m . cell / side) to a field. */
struct sb_plane_wave {
    int m[3];
    double complex amplitude;
};

/* The number of the density's waves, counting both members of each conjugate pair. */
enum { SB_DENSITY_WAVES = 10 };

struct sb_wave_solution {
    int side;
    struct sb_plane_wave density[SB_DENSITY_WAVES];
    struct sb_displacement_wave *terms;
    int64_t count;
};

/* Chooses waves from the whole range of the box's wave numbers, and solves for their displacements
 * up to `order`. `owner` will release the terms. */
struct sb_wave_solution sb_solve_waves(struct sb_owner *owner, int side, int order,
                                       double amplitude);

/* Sums the displacements at a cell, with a weight for each order. The unit is L / 2 pi, where L is
 * the length of the box. */
void sb_displace_by_waves(const struct sb_wave_solution *solution, const int64_t cell[3],
                          const double weights[SB_HIGHEST_ORDER], double sum[3]);

#endif
