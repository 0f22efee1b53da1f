/* A rank holds a slab of the low-resolution cells, with their displacements and all the particles
 * that are nearest to them. So particles never travel; the slabs that they land on do. */
#include "src/methods/cosmology/perturb.h"

#include <math.h>
#include <stdlib.h>

#include "kernels/cosmology/deposit.h"
#include "kernels/cosmology/fields.h"
#include "mpi/array/relay.h"
#include "src/base/error.h"
#include "src/base/world.h"
#include "src/run/array/boxes.h"

#define BLOCK_FLOATS SB_MIB

struct sb_perturb {
    struct sb_owner *owner;
    struct sb_report *report;
    struct sb_boxes *boxes;
    struct sb_particles particles;
    struct sb_plan plan;

    struct sb_box *box;
    const struct sb_device *home;
    float *fields[SB_ICS_FIELDS];
    double largest[SB_ICS_FIELDS]; /* In modulus, over all ranks. */
    int64_t *masses;
    struct sb_radial ones;
};

static int displacements(const struct sb_particles *particles)
{
    return particles->second_order ? 6 : 3;
}

static int64_t plane_of(const int64_t cells[3])
{
    return cells[1] * cells[2];
}

static int64_t mass_bytes(const struct sb_particles *particles, int ranks)
{
    return sb_share(particles->lowres[0], 0, ranks).count * plane_of(particles->lowres) *
           (int64_t)sizeof(int64_t);
}

static struct sb_extra extra_memory(const void *context, const struct sb_layout *layouts, int ranks)
{
    (void)layouts;
    const struct sb_particles *particles = context;
    const int64_t *hires = particles->hires, *lowres = particles->lowres;
    int64_t planes = sb_share(lowres[0], 0, ranks).count;
    int64_t floats = sb_ceil_div(planes * hires[0], lowres[0]) * plane_of(hires) +
                     displacements(particles) * planes * plane_of(lowres);
    return (struct sb_extra){
        .home_bytes = floats * (int64_t)sizeof(float) + mass_bytes(particles, ranks) +
                      sb_radial_bytes(lowres),
        .host_bytes = sb_min(floats * (int64_t)sizeof(float), 2 * SB_RELAY_BLOCK_BYTES),
    };
}

struct sb_perturb *sb_plan_perturb(struct sb_owner *owner, struct sb_report *report,
                                   struct sb_boxes *boxes, const struct sb_particles *particles,
                                   enum sb_transport transport)
{
    struct sb_perturb *perturb = sb_allocate(sizeof *perturb);
    sb_own(owner, perturb, free);
    *perturb = (struct sb_perturb){owner, report, boxes, .particles = *particles};
    const struct sb_problem box = {SB_SINGLE,       .real = true,    .dims = 3,         .items = 1,
                                   .forward = true, .inverse = true, .keeps_axes = true};
    const int64_t *lowres = particles->lowres;
    struct sb_demand demand = {
        1, {sb_with_lengths(box, lowres[0], lowres[1], lowres[2])}, extra_memory, particles};
    perturb->plan = sb_plan_boxes(boxes, &demand, transport);
    return perturb;
}

static float largest_modulus(const float *values, int64_t count)
{
    float largest = 0;
#pragma omp simd reduction(max : largest)
    for (int64_t i = 0; i < count; i++)
        largest = fabsf(values[i]) > largest ? fabsf(values[i]) : largest;
    return largest;
}

/* `planes` may start below 0, and so wrap round. */
static void load_field(struct sb_perturb *perturb, struct sb_particle_source source,
                       enum sb_ics_field field, const int64_t cells[3], struct sb_range planes)
{
    int64_t total = cells[0] * plane_of(cells), first = planes.first * plane_of(cells);
    int64_t end = first + planes.count * plane_of(cells);
    float *to = perturb->fields[field] =
        sb_own_memory(perturb->owner, perturb->home, (end - first) * (int64_t)sizeof(float));
    float *block = sb_allocate(sb_min(BLOCK_FLOATS, end - first) * (int64_t)sizeof(float)),
          largest = 0;

    for (int64_t at = first, count; at < end; at += count) {
        int64_t wrap = at < 0 ? total : 0, horizon = at < 0 ? total : end;
        count = sb_min(BLOCK_FLOATS, horizon - (at + wrap));
        source.fill(source.context, field, (struct sb_block){block, {at + wrap, count}}, horizon);
        largest = fmaxf(largest, largest_modulus(block, count));
        sb_copy_now(perturb->home, to + (at - first), block, count * (int64_t)sizeof(float));
    }
    free(block);
    sb_agree();
    perturb->largest[field] = sb_most_of_all(largest);
}

void sb_load_particles(struct sb_perturb *perturb, struct sb_particle_source source)
{

    const struct sb_particles *particles = &perturb->particles;
    const int64_t *hires = particles->hires, *lowres = particles->lowres;
    perturb->box = sb_open_box(perturb->boxes, &perturb->plan.layouts[0]);
    sb_box_next_round(perturb->box);
    perturb->home = sb_box_home(perturb->box);
    /* The padding of its rows is never written, and cuFFT loads it. */
    sb_device_clear(perturb->home, SB_COMPUTE, sb_box_field(perturb->box).data,
                    perturb->plan.layouts[0].slab_bytes);
    perturb->masses =
        sb_own_memory(perturb->owner, perturb->home, mass_bytes(particles, sb_world()->ranks));
    perturb->ones = sb_tabulate_radial(perturb->owner, perturb->home,
                                       &(struct sb_radial_function){0}, lowres, particles->box_len);

    double start = sb_now();
    struct sb_range own = sb_share(lowres[0], sb_world()->rank, sb_world()->ranks);
    int64_t first = sb_first_particle(own.first, hires[0], lowres[0]);
    int64_t end = sb_first_particle(own.first + own.count, hires[0], lowres[0]);
    load_field(perturb, source, SB_HIRES_DENSITY, hires, (struct sb_range){first, end - first});
    for (int i = 0; i < displacements(particles); i++)
        load_field(perturb, source, SB_FIRST_ORDER + i, lowres, own);
    perturb->report->seconds[SB_READING] += sb_now() - start;
}

static struct sb_deposit describe_deposit(const struct sb_perturb *perturb, double redshift)
{
    const struct sb_particles *particles = &perturb->particles;
    double growth = sb_growth(&particles->cosmology, redshift);
    double initial = sb_growth(&particles->cosmology, SB_INITIAL_REDSHIFT);
    double per_mpc = (double)particles->lowres[0] / particles->box_len;

    /* As fine as it can be if all the mass should land in one cell. */
    double most_mass = (double)sb_product(particles->hires, 3) *
                       (1 + initial * perturb->largest[SB_HIRES_DENSITY]);
    struct sb_deposit deposit = {
        .grid = sb_box_field(perturb->box),
        .first_factor = (growth - initial) * per_mpc,
        .second_factor = 3.0 / 7 * (growth * growth - initial * initial) * per_mpc,
        .contrast = perturb->fields[SB_HIRES_DENSITY],
        .growth = initial,
        .quantum = ldexp(1, ilogb(most_mass) - 60),
        .masses = perturb->masses,
    };
    for (int axis = 0; axis < 3; axis++) {
        deposit.first[axis] = perturb->fields[SB_FIRST_ORDER + axis];
        deposit.second[axis] = perturb->fields[SB_SECOND_ORDER + axis];
        deposit.fine_length[axis] = (int)particles->hires[axis];
    }
    return deposit;
}

struct sb_box *sb_perturb_density(struct sb_perturb *perturb, double redshift)
{
    const struct sb_particles *particles = &perturb->particles;
    struct sb_deposit deposit = describe_deposit(perturb, redshift);
    double farthest = fabs(deposit.first_factor) * perturb->largest[SB_FIRST_ORDER] +
                      fabs(deposit.second_factor) * perturb->largest[SB_SECOND_ORDER];
    struct sb_relay relay = {
        .device = perturb->home,
        .slab = (char *)perturb->masses,
        .planes = particles->lowres[0],
        .plane_bytes = plane_of(particles->lowres) * (int64_t)sizeof(int64_t),
        /* A particle starts up to half a cell from its own, and its cloud reaches one further. */
        .reach = (int64_t)fmin(farthest + 2, (double)particles->lowres[0]),
    };
    while (sb_relay_next(&relay, &deposit.planes))
        sb_deposit_particles(perturb->home, &deposit);
    perturb->report->seconds[SB_EXCHANGING] += relay.seconds;

    double cells_per_particle = pow((double)particles->lowres[0] / (double)particles->hires[0], 3);
    sb_masses_to_contrast(perturb->home, deposit.grid, perturb->masses,
                          deposit.quantum * cells_per_particle);
    return perturb->box;
}

void sb_perturb_velocity(struct sb_perturb *perturb, double redshift)
{
    const struct sb_particles *particles = &perturb->particles;
    struct sb_mode_source density = {.stored = sb_box_modes(perturb->box)};
    double per_cell = 1 / (double)sb_product(particles->lowres, 3);
    struct sb_gain gain = {perturb->ones,
                           .vector[2] = (float)(per_cell * particles->box_len / (2 * M_PI))};
    sb_box_forward(perturb->box);
    sb_make_modes(perturb->home, density.stored, &density, &gain);
    sb_box_inverse(perturb->box);
    /* Last, for it is some 1e-17, and small modes times that would be subnormal. */
    sb_box_scale(perturb->box, sb_growth_rate(&particles->cosmology, redshift));
}
