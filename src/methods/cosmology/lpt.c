/* The sources of the higher orders come from padded transforms along x, and from products.h for the
 * other two axes. Each order's displacement then has transforms of its own. So a small third-order
 * term is not lost in the rounding of the first, and velocities need no further transforms. */
#include "src/methods/cosmology/lpt.h"

#include <stdlib.h>

#include "kernels/cosmology/gradient.h"
#include "kernels/cosmology/padding.h"
#include "kernels/cosmology/sources.h"
#include "src/base/allocation.h"
#include "src/base/host.h"
#include "src/base/stop.h"
#include "src/methods/cosmology/products.h"
#include "src/methods/cosmology/radial.h"

/* A block of particles fills a GPU, or stays in the host's cache. */
#define DEVICE_BLOCK_BYTES (48 * SB_MIB)
#define HOST_BLOCK_BYTES (3 * SB_MIB)
#define POSITION_BYTES (3 * (int64_t)sizeof(double))

enum { UNPADDED, PADDED };

/* A narrow array has room for the box's field or for its modes. A wide one also has room for planes
 * that are padded along x. Each is used again as soon as its contents have served. */
enum { NARROW_ARRAYS = 3, MOST_WIDE_ARRAYS = 2 * SB_ARRAYS_OF_A_POTENTIAL };

struct sizes {
    int wide_count;
    int64_t narrow_bytes, wide_bytes;
    int64_t block_rows;
    struct sb_products products;
};

struct sb_lpt {
    const struct sb_device *device;
    struct sb_owner *owner;
    struct sb_report *report;
    struct sb_boxes *boxes;
    struct sb_linear_density linear;
    int order;
    struct sb_plan plan;

    /* From the first run on. */
    const struct sb_device *home;
    struct sizes sizes;
    struct sb_box *box, *padded;
    void *density, *spare, *second_source, *wide[MOST_WIDE_ARRAYS], *block;
    struct sb_radial amplitudes;
    struct sb_displacements lattice;
};

static int64_t side_of(const struct sb_lpt *lpt)
{
    return lpt->linear.cells[0];
}

static struct sizes sizes_for(const struct sb_lpt *lpt, const struct sb_layout *layouts)
{
    const struct sb_layout *box = &layouts[UNPADDED], *padded = &layouts[PADDED];
    const struct sb_device *home = box->fft.request.on_host ? &sb_cpu : lpt->device;
    const int64_t *held = box->fft.field.array.region.count;
    int64_t most = home->is_host ? HOST_BLOCK_BYTES : DEVICE_BLOCK_BYTES;
    struct sizes sizes = {
        .wide_count = SB_ARRAYS_OF_A_POTENTIAL * (lpt->order - 1),
        .narrow_bytes = sb_max(box->field_bytes, sb_modes_bytes(box)),
        .block_rows = sb_min(held[0] * held[1], sb_max(1, sb_min(most, box->field_bytes) /
                                                              (side_of(lpt) * POSITION_BYTES))),
    };
    if (lpt->order > 1) {
        sizes.wide_bytes = sb_max(sizes.narrow_bytes, padded->field_bytes);
        sizes.products = sb_size_products(home, side_of(lpt),
                                          padded->fft.field.array.region.count[0], lpt->order);
    }
    return sizes;
}

static int64_t block_bytes(const struct sb_lpt *lpt, const struct sizes *sizes)
{
    return sizes->block_rows * side_of(lpt) * POSITION_BYTES;
}

static struct sb_extra extra_memory(const void *context, const struct sb_layout *layouts)
{
    const struct sb_lpt *lpt = context;
    struct sizes sizes = sizes_for(lpt, layouts);
    return (struct sb_extra){
        .home_bytes = NARROW_ARRAYS * sizes.narrow_bytes + sizes.wide_count * sizes.wide_bytes +
                      sb_products_bytes(&sizes.products) + block_bytes(lpt, &sizes) +
                      sb_radial_bytes(lpt->linear.cells)};
}

struct sb_lpt *sb_plan_lpt(const struct sb_resources *resources, struct sb_owner *owner,
                           struct sb_report *report, struct sb_boxes *boxes,
                           const struct sb_linear_density *linear, int order,
                           const struct sb_distribution *distribution, int64_t repeats)
{
    struct sb_lpt *lpt = sb_allocate(sizeof *lpt);
    sb_own(owner, lpt, free);
    *lpt = (struct sb_lpt){resources->device, owner, report, boxes, *linear, order};

    int64_t side = side_of(lpt);
    struct sb_problem box = {SB_SINGLE,          .dims = 3,
                             .items = 1,         .inverse = true,
                             .repeats = repeats, .iterations = 3 * (int64_t)order,
                             .keeps_axes = true};
    struct sb_demand demand = {order > 1 ? 2 : 1, .extra = extra_memory, .context = lpt};
    struct sb_problem *unpadded = &demand.problems[UNPADDED], *padded = &demand.problems[PADDED];
    *unpadded = sb_with_lengths(box, side, side, side);
    unpadded->real = true;
    unpadded->forward = linear->input != NULL;
    *padded = sb_with_lengths(box, sb_padded_side(side), side, side / 2 + 1);
    padded->forward = padded->is_along_x = true;
    lpt->plan = sb_plan_boxes(boxes, &demand, distribution);
    return lpt;
}

static struct sb_box *open_box(const struct sb_lpt *lpt, int index)
{
    struct sb_box *box = sb_open_box(lpt->boxes, &lpt->plan.layouts[index]);
    sb_box_next_round(box);
    return box;
}

static void allocate(struct sb_lpt *lpt)
{
    const struct sb_linear_density *linear = &lpt->linear;
    lpt->box = open_box(lpt, UNPADDED);
    lpt->padded = lpt->order > 1 ? open_box(lpt, PADDED) : NULL;
    const struct sb_device *home = lpt->home = sb_box_home(lpt->box);
    struct sizes *sizes = &lpt->sizes;
    *sizes = sizes_for(lpt, lpt->plan.layouts);
    lpt->density = sb_own_memory(lpt->owner, home, sizes->narrow_bytes);
    lpt->spare = sb_own_memory(lpt->owner, home, sizes->narrow_bytes);
    lpt->second_source = sb_own_memory(lpt->owner, home, sizes->narrow_bytes);
    for (int i = 0; i < sizes->wide_count; i++)
        lpt->wide[i] = sb_own_memory(lpt->owner, home, sizes->wide_bytes);
    lpt->block = sb_own_memory(lpt->owner, home, block_bytes(lpt, sizes));
    sb_open_products(lpt->owner, &sizes->products);
    lpt->lattice = (struct sb_displacements){sb_box_field(lpt->box), lpt->order};
    if (!linear->input) {
        struct sb_radial_function function = {&linear->spectrum, sb_box_volume(linear)};
        lpt->amplitudes =
            sb_tabulate_radial(lpt->owner, home, &function, linear->cells, linear->box_len);
    }
}

static void copy(const struct sb_lpt *lpt, void *to, void *from, int64_t bytes)
{
    if (bytes > 0)
        sb_device_transfer(lpt->home, SB_COMPUTE, (struct sb_copy){to, 0, from, 0, bytes, 1});
}

struct sb_grid sb_load_lpt_density(struct sb_lpt *lpt)
{
    const struct sb_linear_density *linear = &lpt->linear;
    if (!lpt->home)
        allocate(lpt);
    double sign = linear->paired ? -1 : 1;
    struct sb_grid in_box = sb_box_modes(lpt->box), modes = in_box;
    modes.data = lpt->density;
    if (linear->input) {
        sb_read_box(lpt->report, lpt->box, linear->input, (struct sb_number){SB_SINGLE, false});
        sb_box_scale(lpt->box, sign / (double)sb_product(linear->cells, 3));
        sb_box_forward(lpt->box);
        copy(lpt, modes.data, in_box.data, sb_modes_bytes(&lpt->plan.layouts[UNPADDED]));
    } else {
        sb_make_modes(
            lpt->home, modes,
            &(struct sb_mode_source){.seed = linear->seed, .fixed = linear->fixed},
            &(struct sb_gain){lpt->amplitudes, .constant = (float)(sign / sb_box_volume(linear))});
    }
    return modes;
}

/* Between unpadded modes, and planes that are padded and transformed along x. */
static void transform_along_x(const struct sb_lpt *lpt, enum sb_direction direction,
                              struct sb_unpadded_field field, void *planes)
{
    sb_stop_if_asked();
    sb_box_lend_field(lpt->padded, planes);
    struct sb_grid lines = sb_box_modes(lpt->padded);
    struct sb_padding padding = {
        .fields = {field},
        .side = (int)side_of(lpt),
        .planes = 1,
        .line_step = lines.count[1] * lines.pitch,
        .divides = true,
        .scale = (float)pow(lines.length[0], -3),
    };
    sb_box_run_with_step(lpt->padded,
                         (direction == SB_INVERSE ? sb_padding_step : sb_trimming_step)(&padding));
}

/* Fills the arrays of the potential whose Laplacian has these modes. */
static void spread_potential(const struct sb_lpt *lpt, void *modes, void *const *arrays)
{
    for (int power = 0; power < SB_ARRAYS_OF_A_POTENTIAL; power++)
        transform_along_x(lpt, SB_INVERSE, (struct sb_unpadded_field){modes, power}, arrays[power]);
}

static void collect_source(const struct sb_lpt *lpt, void *planes, void *modes)
{
    transform_along_x(lpt, SB_FORWARD, (struct sb_unpadded_field){modes}, planes);
}

/* The term stays in the box if `place` is NULL. The place may be that of a source. */
static void make_term(struct sb_lpt *lpt, int order, int axis, struct sb_gradient gradient,
                      void *place)
{
    sb_stop_if_asked();
    sb_box_run_with_step(lpt->box, sb_gradient_step(&gradient));
    void *field = sb_box_field(lpt->box).data;
    if (place)
        copy(lpt, place, field, lpt->plan.layouts[UNPADDED].field_bytes);
    lpt->lattice.terms[order - 1][axis] = place ? place : field;
}

/* Minus the gradient of the potential whose Laplacian is `factor` times the source. */
static void make_gradient(struct sb_lpt *lpt, int order, const void *source, float factor,
                          void *const places[3])
{
    for (int axis = 0; axis < 3; axis++) {
        struct sb_gradient gradient = {1, {source}};
        gradient.vectors[0][axis] = factor;
        make_term(lpt, order, axis, gradient, places[axis]);
    }
}

/* The gradient of the third potential, plus a seventh of the curl of the vector potential. It needs
 * the first potential in the first three wide arrays, and leaves those free. */
static void make_third_order(struct sb_lpt *lpt)
{
    void *const *wide = lpt->wide;
    spread_potential(lpt, lpt->second_source, wide + SB_ARRAYS_OF_A_POTENTIAL);
    sb_form_products(&lpt->sizes.products, 3, wide, wide + 1);
    void *scalar = lpt->spare, *vector[3] = {wide[0], wide[1], wide[2]};
    collect_source(lpt, wide[1], scalar);
    for (int axis = 0; axis < 3; axis++)
        collect_source(lpt, wide[2 + axis], vector[axis]);

    for (int axis = 0; axis < 3; axis++) {
        int next = (axis + 1) % 3, last = (axis + 2) % 3;
        struct sb_gradient gradient = {3, {scalar, vector[last], vector[next]}};
        gradient.vectors[0][axis] = -1;
        gradient.vectors[1][next] = -1.0F / 7;
        gradient.vectors[2][last] = 1.0F / 7;
        make_term(lpt, 3, axis, gradient, wide[3 + axis]);
    }
}

void sb_solve_lpt(struct sb_lpt *lpt)
{
    if (lpt->order > 1) {
        /* The source may replace the first potential, unless the third order needs that again. */
        void *const *source = &lpt->wide[lpt->sizes.wide_count - 1];
        spread_potential(lpt, lpt->density, lpt->wide);
        sb_form_products(&lpt->sizes.products, 2, lpt->wide, source);
        collect_source(lpt, *source, lpt->second_source);
        if (lpt->order > 2)
            make_third_order(lpt);
        make_gradient(lpt, 2, lpt->second_source, 3.0F / 7, lpt->wide);
    }
    make_gradient(lpt, 1, lpt->density, 1, (void *[]){lpt->second_source, lpt->spare, NULL});
}

struct sb_box *sb_lpt_box(const struct sb_lpt *lpt)
{
    return lpt->box;
}

bool sb_next_particles(const struct sb_lpt *lpt, const struct sb_particle_scales *scales,
                       enum sb_particle_property property, struct sb_particle_block *block)
{
    const struct sb_grid *grid = &lpt->lattice.grid;
    int64_t side = side_of(lpt), first = block->rows_done, left = sb_grid_rows(grid) - first;
    if (left == 0)
        return false;
    /* The particles of a pencil are consecutive only within a plane. */
    if (grid->count[1] < side)
        left = grid->count[1] - first % grid->count[1];
    struct sb_range rows = {first, sb_min(left, lpt->sizes.block_rows)};
    sb_make_particles(lpt->home, &lpt->lattice, scales, property, rows, lpt->block);
    int64_t x = grid->first[0] + first / grid->count[1],
            y = grid->first[1] + first % grid->count[1];
    *block = (struct sb_particle_block){
        lpt->block, {(x * side + y) * side, rows.count * side}, first + rows.count};
    return true;
}
