/* The benchmarks of ics and perturb. Collective. */
#ifndef SB_BENCH_COSMOLOGY_H
#define SB_BENCH_COSMOLOGY_H

#include "src/bench/bench.h"
#include "src/cosmology/perturb.h"

/* Checks a few modes of each first-order field with a whole ratio against sums over their aliases.
 */
void sb_bench_ics(struct sb_job *job, struct sb_bench *bench, const struct sb_ics_recipe *recipe,
                  enum sb_transport transport);

/* Times one redshift, density and velocity, and checks that the deposit keeps the mass. */
void sb_bench_perturb(struct sb_job *job, struct sb_bench *bench,
                      const struct sb_particles *particles, double redshift,
                      enum sb_transport transport);

#endif
