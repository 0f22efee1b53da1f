/* A rank holds a slab or a pencil of the low-resolution cells, with their displacements and all the
 * particles that are nearest to them. What they bring to the cells of other ranks is listed, and
 * goes to those ranks as the particles of a catalogue do. */
#include "src/methods/cosmology/perturb.h"

#include <math.h>
#include <stdlib.h>

#include "kernels/cosmology/deposit.h"
#include "kernels/cosmology/fields.h"
#include "src/base/allocation.h"
#include "src/base/world.h"
#include "src/methods/deposit/router.h"
#include "src/run/array/arrays.h"
#include "src/run/array/boxes.h"

#define BUFFER_BYTES (4 * SB_MIB)

enum { LONGEST_LIST = 1 << 21 };

struct sb_perturb {
    struct sb_owner *owner;
    struct sb_report *report;
    struct sb_boxes *boxes;
    const struct sb_device *device;
    struct sb_particles particles;
    struct sb_plan plan;

    struct sb_box *box;
    const struct sb_device *home;
    float *fields[SB_ICS_FIELDS];
    double largest[SB_ICS_FIELDS]; /* In modulus, over all ranks. */
    struct sb_mass_sums sums;
    struct sb_cell_mass *list;
    int64_t *listed;
    struct sb_router *router; /* NULL on one rank. */
    struct sb_staging staging;
    struct sb_radial ones;
};

static int displacements(const struct sb_particles *particles)
{
    return particles->second_order ? 6 : 3;
}

static const struct sb_region *own_cells(const struct sb_layout *layout)
{
    return &layout->fft.field.array.region;
}

/* The region may start below 0, and so wrap round. An axis that is held whole starts at 0. */
static struct sb_region own_particles(const struct sb_particles *particles,
                                      const struct sb_layout *layout)
{
    const struct sb_region *cells = own_cells(layout);
    struct sb_range ranges[SB_AXES];
    for (int axis = 0; axis < SB_AXES; axis++) {
        int64_t fine = particles->hires[axis], coarse = particles->lowres[axis];
        int64_t first = sb_first_particle(cells->first[axis], fine, coarse);
        int64_t end = sb_first_particle(cells->first[axis] + cells->count[axis], fine, coarse);
        ranges[axis] = (struct sb_range){axis > 0 && end - first == fine ? 0 : first, end - first};
    }
    return sb_dense_region(ranges[0], ranges[1], ranges[2]);
}

static int64_t mass_bytes(const struct sb_layout *layout)
{
    struct sb_mass_sums sums = sb_describe_sums(layout, 0);
    return sb_sums_size(&sums) * (int64_t)sizeof(int64_t);
}

/* The list must have room for all that one row of cells can bring to other ranks. */
static struct sb_router_room list_room(const struct sb_layout *layout)
{
    struct sb_process_grid grid = layout->fft.request.grid;
    struct sb_mass_sums sums = sb_describe_sums(layout, 0);
    int64_t of_row =
        (int64_t)sums.length[2] * SB_DEPOSIT_REACH * SB_DEPOSIT_REACH * SB_DEPOSIT_REACH;
    int64_t count = sb_clamp(sb_sums_size(&sums) / 2, of_row, LONGEST_LIST);
    return (struct sb_router_room){grid.p * grid.q > 1 ? count : 0, SB_POSITION_WORDS};
}

static int64_t buffer_bytes(const struct sb_particles *particles, const struct sb_layout *layout)
{
    struct sb_region fine = own_particles(particles, layout);
    return sb_min(BUFFER_BYTES, sb_region_size(&fine) * (int64_t)sizeof(float));
}

static struct sb_extra extra_memory(const void *context, const struct sb_layout *layouts)
{
    const struct sb_perturb *perturb = context;
    const struct sb_particles *particles = &perturb->particles;
    struct sb_router_room room = list_room(layouts);
    struct sb_extra router =
        room.count > 0 ? sb_router_bytes(perturb->device, layouts, room) : (struct sb_extra){0};
    struct sb_region fine = own_particles(particles, layouts);
    int64_t floats =
        sb_region_size(&fine) + displacements(particles) * sb_region_size(own_cells(layouts));
    return (struct sb_extra){
        .home_bytes = floats * (int64_t)sizeof(float) + mass_bytes(layouts) +
                      sb_radial_bytes(particles->lowres) +
                      room.count * (int64_t)sizeof(struct sb_cell_mass) + router.home_bytes,
        .host_bytes = 2 * buffer_bytes(particles, layouts) + router.host_bytes,
    };
}

struct sb_perturb *sb_plan_perturb(struct sb_owner *owner, struct sb_report *report,
                                   struct sb_boxes *boxes, const struct sb_particles *particles,
                                   const struct sb_distribution *distribution)
{
    struct sb_perturb *perturb = sb_allocate(sizeof *perturb);
    sb_own(owner, perturb, free);
    *perturb = (struct sb_perturb){owner, report, boxes, sb_boxes_resources(boxes)->device,
                                   .particles = *particles};
    const struct sb_problem box = {SB_SINGLE,       .real = true,    .dims = 3,         .items = 1,
                                   .forward = true, .inverse = true, .keeps_axes = true};
    const int64_t *lowres = particles->lowres;
    struct sb_demand demand = {
        1, {sb_with_lengths(box, lowres[0], lowres[1], lowres[2])}, extra_memory, perturb};
    perturb->plan = sb_plan_boxes(boxes, &demand, distribution);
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

/* What lies below 0 in the region is loaded from the other end of the field. */
static void load_field(struct sb_perturb *perturb, struct sb_particle_source source,
                       enum sb_ics_field field, const int64_t cells[3], struct sb_region region)
{
    perturb->fields[field] = sb_own_memory(perturb->owner, perturb->home,
                                           sb_region_size(&region) * (int64_t)sizeof(float));
    const struct sb_region whole = {.count = {cells[0], cells[1], cells[2]}};
    float largest = 0;
    for (int corner = 3; corner >= 0; corner--) {
        struct sb_array shifted = {{cells[0], cells[1], cells[2]},
                                   sizeof(float),
                                   region,
                                   (char *)perturb->fields[field],
                                   .batch = 1};
        shifted.region.first[0] += corner / 2 * cells[0];
        shifted.region.first[1] += corner % 2 * cells[1];
        struct sb_array part = sb_array_part(shifted, &whole);
        if (sb_region_size(&part.region) == 0)
            continue;
        struct sb_transfer load = sb_begin_load(&part, &perturb->staging);
        for (struct sb_block block; source.fill_next(source.context, field, &load, &block);)
            largest = fmaxf(largest, load.stays_on_device
                                         ? (float)block.largest
                                         : largest_modulus(block.data, block.elements.count));
    }
    sb_agree();
    perturb->largest[field] = sb_most_of_all(largest);
}

static void open_router(struct sb_perturb *perturb, struct sb_router_room room)
{
    if (room.count == 0)
        return;
    struct sb_owner *owner = perturb->owner;
    perturb->list =
        sb_own_memory(owner, perturb->home, room.count * (int64_t)sizeof *perturb->list);
    perturb->listed = sb_own_memory(owner, perturb->home, sizeof *perturb->listed);
    perturb->router =
        sb_new_router(owner, perturb->report, perturb->home, perturb->plan.layouts, room);
}

void sb_load_particles(struct sb_perturb *perturb, struct sb_particle_source source)
{
    const struct sb_particles *particles = &perturb->particles;
    const int64_t *hires = particles->hires, *lowres = particles->lowres;
    const struct sb_layout *layout = &perturb->plan.layouts[0];
    perturb->box = sb_open_box(perturb->boxes, layout);
    sb_box_next_round(perturb->box);
    perturb->home = sb_box_home(perturb->box);
    /* The padding of its rows is never written, and cuFFT loads it. */
    sb_device_clear(perturb->home, SB_COMPUTE, sb_box_field(perturb->box).data,
                    layout->field_bytes);
    perturb->sums = sb_describe_sums(layout, 0);
    perturb->sums.masses = sb_own_memory(perturb->owner, perturb->home, mass_bytes(layout));
    open_router(perturb, list_room(layout));
    perturb->ones = sb_tabulate_radial(perturb->owner, perturb->home,
                                       &(struct sb_radial_function){0}, lowres, particles->box_len);
    perturb->staging =
        (struct sb_staging){perturb->home, .buffer_bytes = buffer_bytes(particles, layout)};
    sb_allocate_staging(perturb->owner, &perturb->staging);

    double start = sb_now();
    load_field(perturb, source, SB_HIRES_DENSITY, hires, own_particles(particles, layout));
    struct sb_region cells = *own_cells(layout);
    cells.stride[1] = cells.count[2];
    cells.stride[0] = cells.count[1] * cells.stride[1];
    for (int i = 0; i < displacements(particles); i++)
        load_field(perturb, source, SB_FIRST_ORDER + i, lowres, cells);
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
    struct sb_region fine = own_particles(particles, &perturb->plan.layouts[0]);
    struct sb_deposit deposit = {
        .grid = sb_box_field(perturb->box),
        .first_factor = (growth - initial) * per_mpc,
        .second_factor = 3.0 / 7 * (growth * growth - initial * initial) * per_mpc,
        .contrast = perturb->fields[SB_HIRES_DENSITY],
        .rows = {fine.first[1], fine.count[1]},
        .growth = initial,
        .quantum = ldexp(1, ilogb(most_mass) - 60),
        .movers = {{0, perturb->sums.count[0]}, {0, perturb->sums.count[1]}},
        .sums = perturb->sums,
        .list = perturb->list,
        .list_room = list_room(perturb->plan.layouts).count,
        .listed = perturb->listed,
    };
    for (int axis = 0; axis < 3; axis++) {
        deposit.first[axis] = perturb->fields[SB_FIRST_ORDER + axis];
        deposit.second[axis] = perturb->fields[SB_SECOND_ORDER + axis];
        deposit.fine_length[axis] = (int)particles->hires[axis];
    }
    return deposit;
}

/* Deposits the first of these rows of cells, as whole planes or within one plane. Returns how
 * many rows it has taken. */
static int64_t deposit_rows(const struct sb_perturb *perturb, struct sb_deposit *deposit,
                            struct sb_range rows, int64_t *listed)
{
    int64_t in_plane = perturb->sums.count[1], x = rows.first / in_plane, y = rows.first % in_plane;
    deposit->movers[0] = (struct sb_range){x, y == 0 ? sb_max(1, rows.count / in_plane) : 1};
    deposit->movers[1] = (struct sb_range){y, sb_min(rows.count, in_plane - y)};
    sb_device_clear(perturb->home, SB_COMPUTE, perturb->listed, sizeof *listed);
    sb_deposit_particles(perturb->home, deposit);
    sb_copy_now(perturb->home, listed, perturb->listed, sizeof *listed);
    return deposit->movers[0].count * deposit->movers[1].count;
}

/* The first pass deposits all that stays on the rank, and usually the list holds all the rest. If
 * the list overflows, the rest is listed again and sent in several parts. */
static void deposit_on_all_ranks(const struct sb_perturb *perturb, struct sb_deposit deposit)
{
    int64_t rows = (int64_t)perturb->sums.count[0] * perturb->sums.count[1], done = 0, step = rows;
    do {
        struct sb_record_source source = {SB_FROM_LIST, .list = perturb->list};
        while (done < rows) {
            struct sb_range next = {done, sb_min(step, rows - done)};
            int64_t taken = deposit_rows(perturb, &deposit, next, &source.count);
            deposit.only_lists = true;
            if (source.count <= deposit.list_room) {
                done += taken;
                step = source.count < deposit.list_room / 4 ? sb_min(2 * step, rows) : step;
                break;
            }
            step = sb_max(1, taken / sb_ceil_div(source.count, sb_max(1, deposit.list_room)));
        }
        sb_route_masses(perturb->router, &source, perturb->sums);
    } while (!sb_true_on_all(done == rows));
}

struct sb_box *sb_perturb_density(struct sb_perturb *perturb, double redshift)
{
    const struct sb_particles *particles = &perturb->particles;
    struct sb_deposit deposit = describe_deposit(perturb, redshift);
    sb_device_clear(perturb->home, SB_COMPUTE, perturb->sums.masses,
                    mass_bytes(perturb->plan.layouts));
    if (perturb->router)
        deposit_on_all_ranks(perturb, deposit);
    else
        sb_deposit_particles(perturb->home, &deposit);

    double cells_per_particle = pow((double)particles->lowres[0] / (double)particles->hires[0], 3);
    sb_masses_to_contrast(perturb->home, deposit.grid, perturb->sums.masses, perturb->sums.room[1],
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
