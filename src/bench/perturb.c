#include <math.h>
#include <stdlib.h>

#include "src/base/allocation.h"
#include "src/base/error.h"
#include "src/base/world.h"
#include "src/bench/projection.h"
#include "src/bench/separable.h"
#include "src/bench/table.h"
#include "src/commands/perturb/perturb.h"
#include "src/methods/cosmology/perturb.h"
#include "src/run/array/boxes.h"

enum { SAMPLED_CELLS = 1000, PROBES = 16, PROBE_STREAM = SB_ICS_FIELDS };

/* Of the order of a real box's: a contrast, and Mpc. The mean makes a lost weight show. */
static const double AMPLITUDE = 10, MEAN_CONTRAST = 10;

static float input_at(enum sb_ics_field field, int64_t index)
{
    double mean = field == SB_HIRES_DENSITY ? MEAN_CONTRAST : 0;
    return (float)(mean + AMPLITUDE * sb_random_at((int)field, index));
}

/* `context` sums the contrast. */
static bool fill_block(void *context, enum sb_ics_field field, struct sb_transfer *load,
                       struct sb_block *block)
{
    if (!sb_transfer_next(load, block))
        return false;
    float *values = block->data;
    double sum = 0;
#pragma omp parallel for reduction(+ : sum)
    for (int64_t i = 0; i < block->elements.count; i++) {
        values[i] = input_at(field, block->elements.first + i);
        sum += values[i];
    }
    if (field == SB_HIRES_DENSITY)
        *(double *)context += sum;
    return true;
}

struct motion {
    const struct sb_particles *particles;
    int64_t ratio;
    double initial;    /* The growth factor at which the particles start. */
    double factors[2]; /* From the displacements of each order to low-resolution cells. */
};

static struct motion motion_at(const struct sb_particles *particles, double redshift)
{
    double growth = sb_growth(&particles->cosmology, redshift);
    double initial = sb_growth(&particles->cosmology, SB_INITIAL_REDSHIFT);
    double per_mpc = (double)particles->lowres[0] / particles->box_len;
    double second = particles->second_order ? 3.0 / 7 * (growth * growth - initial * initial) : 0;
    return (struct motion){particles,
                           particles->hires[0] / particles->lowres[0],
                           initial,
                           {(growth - initial) * per_mpc, second * per_mpc}};
}

static int64_t wrapped_index(const int64_t at[3], const int64_t cells[3])
{
    int64_t index = 0;
    for (int axis = 0; axis < 3; axis++)
        index = index * cells[axis] + (at[axis] % cells[axis] + cells[axis]) % cells[axis];
    return index;
}

/* What the particles that are nearest to the cell `from` bring to the cell `to`. */
static double mass_brought(const struct motion *motion, const int64_t from[3], const int64_t to[3])
{
    int64_t cell = wrapped_index(from, motion->particles->lowres), ratio = motion->ratio;
    double moves[3], mass = 0;
    for (int axis = 0; axis < 3; axis++) {
        moves[axis] = motion->factors[0] * input_at(SB_FIRST_ORDER + axis, cell) +
                      motion->factors[1] * input_at(SB_SECOND_ORDER + axis, cell);
        if (fabs((double)(from[axis] - to[axis]) + moves[axis]) > 1.5)
            return 0;
    }
    int64_t within[3] = {0}, particle[3];
    do {
        double share = 1;
        for (int axis = 0; axis < 3; axis++) {
            particle[axis] = from[axis] * ratio - ratio / 2 + within[axis];
            double place = (double)particle[axis] / (double)ratio + moves[axis];
            share *= fmax(0, 1 - fabs(place - (double)to[axis]));
        }
        int64_t index = wrapped_index(particle, motion->particles->hires);
        mass += share * (1 + motion->initial * input_at(SB_HIRES_DENSITY, index));
    } while (sb_next_index(within, (int64_t[]){ratio, ratio, ratio}, 3));
    return mass;
}

/* 1 plus the contrast of a cell, gathered from all particles that can reach it. */
static double expected_density(const struct motion *motion, int64_t index)
{
    const int64_t *cells = motion->particles->lowres;
    const int64_t to[] = {index / cells[2] / cells[1], index / cells[2] % cells[1],
                          index % cells[2]};
    int64_t reach =
        2 + (int64_t)(AMPLITUDE * (fabs(motion->factors[0]) + fabs(motion->factors[1])));
    int64_t side = 2 * reach + 1, step[3] = {0};
    double mass = 0;
    do {
        const int64_t from[] = {to[0] + step[0] - reach, to[1] + step[1] - reach,
                                to[2] + step[2] - reach};
        mass += mass_brought(motion, from, to);
    } while (sb_next_index(step, (int64_t[]){side, side, side}, 3));
    return mass / pow((double)motion->ratio, 3);
}

/* Some cells are checked one by one, and all of them by their total mass. */
static void check_density(struct sb_bench *bench, const struct motion *motion, struct sb_box *box,
                          double own_contrast)
{
    const struct sb_particles *particles = motion->particles;
    int64_t cells = sb_product(particles->lowres, 3), stride = cells / SAMPLED_CELLS | 1;
    enum { BEFORE, AFTER, WRONG, RIGHT, SUMS };
    double sums[SUMS] = {[BEFORE] = own_contrast};
    struct sb_transfer store =
        sb_begin_box_store(box, (struct sb_number){SB_SINGLE, false}, particles->lowres[2]);
    for (struct sb_block block; sb_transfer_next(&store, &block);) {
        const float *contrast = block.data;
        for (int64_t i = 0; i < block.elements.count; i++)
            sums[AFTER] += contrast[i];
        for (int64_t i = block.elements.count - 1; i >= 0; i -= stride) {
            double right = expected_density(motion, block.elements.first + i);
            sums[WRONG] += pow(1.0 + contrast[i] - right, 2);
            sums[RIGHT] += right * right;
        }
    }
    sb_sum_reals_over_all(sums, SUMS);
    double before = 1 + motion->initial * sums[BEFORE] / (double)sb_product(particles->hires, 3);
    double after = 1 + sums[AFTER] / (double)cells;
    sb_bench_accept(bench, sqrt(sums[WRONG] / sums[RIGHT]), SB_SINGLE, "the density");
    sb_bench_accept(bench, fabs(after / before - 1), SB_SINGLE, "the deposited mass");
}

/* The probes are spread along x, and lie anywhere along the other axes. */
static int64_t probed_index(const int64_t cells[3], int probe, int axis)
{
    double place = (1 + sb_random_at(PROBE_STREAM, 3 * probe + axis)) / 2;
    return (int64_t)((axis == 0 ? (probe + place) / PROBES : place) * (double)cells[axis]);
}

static void measure_modes(struct sb_box *box, const int64_t cells[3],
                          struct sb_projection modes[PROBES])
{
    for (int probe = 0; probe < PROBES; probe++) {
        double complex *phases[3];
        for (int axis = 0; axis < 3; axis++) {
            int64_t index = probed_index(cells, probe, axis), length = cells[axis];
            phases[axis] = sb_allocate(length * (int64_t)sizeof *phases[axis]);
            for (int64_t i = 0; i < length; i++)
                phases[axis][i] =
                    cexp(-2 * M_PI * I * (double)(index * i % length) / (double)length);
        }
        modes[probe] = sb_project(box, cells, phases);
        for (int axis = 0; axis < 3; axis++)
            free(phases[axis]);
    }
}

/* The modes of the velocity against those of the density, which has been checked. */
static double velocity_error(const struct sb_particles *particles, double redshift,
                             const struct sb_projection *density, struct sb_box *box)
{
    const int64_t *cells = particles->lowres;
    struct sb_projection velocity[PROBES];
    measure_modes(box, cells, velocity);
    /* With k in radians a cell. */
    double gain =
        sb_growth_rate(&particles->cosmology, redshift) * particles->box_len / (double)cells[0];
    double wrong = 0;
    for (int probe = 0; probe < PROBES; probe++) {
        double k = 0, squared = 0;
        for (int axis = 0; axis < 3; axis++) {
            int length = (int)cells[axis], index = (int)probed_index(cells, probe, axis);
            k = 2 * M_PI * sb_wave_number(index, length) / length;
            squared += k * k;
        }
        /* A real field has no derivative along z on that axis's Nyquist plane. */
        bool is_zero = 2 * probed_index(cells, probe, 2) % cells[2] == 0;
        double complex right = is_zero ? 0 : gain * I * k / squared * density[probe].sum;
        wrong = hypot(wrong, cabs(velocity[probe].sum - right));
    }
    double typical = fmax(velocity->rms, gain * density->rms / M_PI);
    return wrong == 0 ? 0 : wrong / (typical * sqrt(PROBES * (double)sb_product(cells, 3)));
}

/* Times the density and the velocity at one redshift, and checks both. */
static void run_perturb_trials(struct sb_job *job, struct sb_bench *bench,
                               const struct sb_particles *particles, double redshift,
                               const struct sb_distribution *distribution)
{
    const int64_t *lowres = particles->lowres;
    struct motion motion = motion_at(particles, redshift);
    double own_contrast = 0;
    struct sb_perturb *perturb =
        sb_plan_perturb(&job->owner, &job->report, job->boxes, particles, distribution);
    sb_load_particles(perturb, (struct sb_particle_source){fill_block, &own_contrast});

    struct sb_projection density[PROBES] = {0};
    struct sb_box *box = NULL;
    while (sb_bench_next(bench)) {
        /* The earlier runs have left the right deposit, so another one takes its place. */
        if (bench->is_last)
            sb_perturb_density(perturb, redshift < 1 ? 2 : 0);
        sb_bench_start(job, bench);
        box = sb_perturb_density(perturb, redshift);
        if (bench->is_last) {
            sb_bench_stop(job, bench);
            sb_bench_file(job, bench, box, &(struct sb_shape){3, {lowres[0], lowres[1], lowres[2]}},
                          (struct sb_number){SB_SINGLE, false});
            check_density(bench, &motion, box, own_contrast);
            measure_modes(box, lowres, density);
            sb_bench_start(job, bench);
        }
        sb_perturb_velocity(perturb, redshift);
        sb_bench_stop(job, bench);
    }
    sb_bench_accept(bench, velocity_error(particles, redshift, density, box), SB_SINGLE,
                    "the velocity");
}

void sb_time_perturb(struct sb_job *job, struct sb_bench *bench)
{
    const struct sb_perturb_options *opt = job->step->options;
    const struct sb_shape *shape = sb_bench_shape(job, bench, 1024);
    struct sb_particles particles = {
        .box_len = (double)shape->length[0] / 2,
        .cosmology = {.hubble = 0.7, .omega_m = 0.3},
        .second_order = opt->lpt == 2,
    };
    for (int axis = 0; axis < 3; axis++) {
        if (shape->axes != 3 || shape->length[axis] % 4 != 0 ||
            shape->length[axis] > SB_LONGEST_BOX_SIDE)
            sb_refuse("--shape: needs three multiples of 4, the particles along each axis");
        particles.hires[axis] = shape->length[axis];
        particles.lowres[axis] = shape->length[axis] / 4;
    }
    run_perturb_trials(job, bench, &particles, opt->redshift.count ? opt->redshift.values[0] : 8,
                       &opt->distribution);
}
