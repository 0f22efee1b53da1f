/* The benchmarks of ics and perturb. Collective. */
#ifndef SB_BENCH_COSMOLOGY_H
#define SB_BENCH_COSMOLOGY_H

#include "src/bench/bench.h"
#include "src/methods/cosmology/perturb.h"

/* Checks every field against the definition of its modes. */
void sb_bench_ics(struct sb_job *job, struct sb_bench *bench, const struct sb_ics_recipe *recipe,
                  enum sb_transport transport);

/* Times the density and the velocity at one redshift, and checks both. */
void sb_bench_perturb(struct sb_job *job, struct sb_bench *bench,
                      const struct sb_particles *particles, double redshift,
                      enum sb_transport transport);

#endif
