#include <math.h>

#include "mpi/world.h"
#include "src/bench/cosmology.h"
#include "src/bench/separable.h"

/* Of the order of a real box's: a contrast, and Mpc. The mean makes a lost weight show. */
static const double AMPLITUDE = 10, MEAN_CONTRAST = 10;

/* `context` sums the contrast. */
static void fill_block(void *context, enum sb_ics_field field, struct sb_block block,
                       int64_t horizon)
{
    (void)horizon;
    float *values = block.data;
    double mean = field == SB_HIRES_DENSITY ? MEAN_CONTRAST : 0, sum = 0;
#pragma omp parallel for reduction(+ : sum)
    for (int64_t i = 0; i < block.elements.count; i++) {
        values[i] = (float)(mean + AMPLITUDE * sb_random_at((int)field, block.elements.first + i));
        sum += values[i];
    }
    if (field == SB_HIRES_DENSITY)
        *(double *)context += sum;
}

void sb_bench_perturb(struct sb_job *job, struct sb_bench *bench,
                      const struct sb_particles *particles, double redshift,
                      enum sb_transport transport)
{
    const struct sb_number floats = {SB_SINGLE, false};
    const int64_t *lowres = particles->lowres;
    double sums[2] = {0, 0}; /* Of the particles' contrast, and of the result's. */
    struct sb_perturb *perturb = sb_plan_perturb(job, particles, transport);
    sb_load_particles(perturb, (struct sb_particle_source){fill_block, &sums[0]});
    struct sb_box *box = sb_perturb_density(perturb, redshift);
    sb_bench_file(job, bench, box, &(struct sb_shape){3, {lowres[0], lowres[1], lowres[2]}},
                  floats);

    struct sb_transfer store = sb_box_store(box, floats, lowres[2]);
    for (struct sb_block block; sb_transfer_next(&store, &block);) {
        for (int64_t i = 0; i < block.elements.count; i++)
            sums[1] += ((const float *)block.data)[i];
    }
    MPI_Allreduce(MPI_IN_PLACE, sums, 2, MPI_DOUBLE, MPI_SUM, sb_world()->all);
    double initial = sb_growth(&particles->cosmology, SB_INITIAL_REDSHIFT);
    double before = 1 + initial * sums[0] / (double)sb_product(particles->hires, 3);
    double after = 1 + sums[1] / (double)sb_product(lowres, 3);
    sb_bench_accept(bench, fabs(after / before - 1), SB_SINGLE, "the deposited mass");
    sb_perturb_velocity(perturb, redshift);

    for (int64_t i = 0; i < bench->repeat; i++) {
        sb_bench_start(job, bench);
        sb_perturb_density(perturb, redshift);
        sb_perturb_velocity(perturb, redshift);
        sb_bench_stop(job, bench, i, 1);
    }
}
