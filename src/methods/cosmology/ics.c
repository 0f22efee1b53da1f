/* No low-resolution field takes a full-size transform. Sampling every r-th cell adds up aliases, so
 * for a whole ratio the sampled spectra are folded straight from the generator. A spectrum that
 * is stored is folded along x alone, since its other aliases lie on other ranks. Any other ratio
 * goes through a pruned transform. */
#include "src/methods/cosmology/ics.h"

#include <math.h>
#include <stdlib.h>

#include "kernels/cosmology/fields.h"
#include "src/base/allocation.h"
#include "src/run/array/boxes.h"

/* Beyond this, folding has too few threads and too long sums, and a pruned box is tiny anyway. */
enum { LARGEST_FOLD = 128, RADIAL_TABLES = 3 };

/* The radius of a sphere of unit volume. */
static const double UNIT_SPHERE = 0.620350491;

/* The source of the second order is the sum over a < b of t_aa t_bb - t_ab^2. As this sum of six
 * squares, it takes as many transforms but only one array beside the box. */
static const struct square {
    float weight, tensor[6];
} squares[] = {
    {1.0F / 3, {1, 1, 1}}, {-1.0F / 4, {1, -1, 0}}, {-1.0F / 12, {1, 1, -2}},
    {-1, {0, 0, 0, 1}},    {-1, {0, 0, 0, 0, 1}},   {-1, {0, 0, 0, 0, 0, 1}},
};

struct sb_ics {
    struct sb_owner *owner;
    struct sb_report *report;
    struct sb_boxes *boxes;
    struct sb_ics_recipe recipe;
    struct sb_ics_receiver receiver;
    struct sb_plan plan;
    bool can_fold, folds, prunes, has_hires;
    int lowres_boxes, opened_boxes;

    /* From the first run on. */
    const struct sb_device *home;
    struct sb_box *hires, *pruned, *lowres[SB_FOLDED_FIELDS];
    float *sum; /* The source of the second order: laid out like the hires field, then its modes. */
    void *modes; /* A copy of a given density's modes, while the box serves other fields. */
    struct sb_radial plain, filtered, window, unit;
    struct sb_mode_source source;
    int squares_added;
};

static bool wants(const struct sb_ics *ics, unsigned fields)
{
    return ics->recipe.fields & fields;
}

static double cells(const struct sb_ics_recipe *recipe)
{
    return (double)sb_product(recipe->linear.cells, 3);
}

struct sb_radial_function sb_ics_radial(const struct sb_ics_recipe *recipe, bool drawn,
                                        bool filtered)
{
    filtered &= recipe->lowres[0] != recipe->linear.cells[0];
    return (struct sb_radial_function){
        .spectrum = drawn ? &recipe->linear.spectrum : NULL,
        .volume = sb_box_volume(&recipe->linear),
        .window = recipe->window,
        .radius = filtered ? UNIT_SPHERE * recipe->linear.box_len / (double)recipe->lowres[0] : 0,
    };
}

static int64_t sum_bytes(const struct sb_ics *ics, const struct sb_layout *hires)
{
    if (wants(ics, SB_SECOND_ORDER_HIRES))
        return sb_max(hires->field_bytes, sb_modes_bytes(hires));
    return wants(ics, SB_SECOND_ORDER_LOWRES) ? hires->field_bytes : 0;
}

static int64_t modes_bytes(const struct sb_ics *ics, const struct sb_layout *hires)
{
    if (!ics->recipe.linear.input || !wants(ics, SB_ALL_SECOND_ORDER | SB_FIRST_ORDER_HIRES))
        return 0;
    return sb_modes_bytes(hires);
}

static struct sb_extra extra_memory(const void *context, const struct sb_layout *layouts)
{
    const struct sb_ics *ics = context;
    int tables = RADIAL_TABLES + wants(ics, SB_SECOND_ORDER_HIRES);
    return (struct sb_extra){.home_bytes = sum_bytes(ics, layouts) + modes_bytes(ics, layouts) +
                                           tables * sb_radial_bytes(ics->recipe.linear.cells)};
}

struct sb_ics *sb_plan_ics(struct sb_owner *owner, struct sb_report *report, struct sb_boxes *boxes,
                           const struct sb_ics_recipe *recipe,
                           const struct sb_distribution *distribution, int64_t repeats)
{
    struct sb_ics *ics = sb_allocate(sizeof *ics);
    sb_own(owner, ics, free);
    *ics = (struct sb_ics){owner, report, boxes, .recipe = *recipe};
    const int64_t *hires = recipe->linear.cells, *lowres = recipe->lowres;
    bool second_order = wants(ics, SB_ALL_SECOND_ORDER);
    ics->can_fold = hires[0] % lowres[0] == 0 && hires[0] / lowres[0] <= LARGEST_FOLD;
    ics->folds = ics->can_fold && wants(ics, SB_LINEAR_LOWRES) && !recipe->linear.input;
    ics->prunes =
        wants(ics, SB_SECOND_ORDER_LOWRES) || (wants(ics, SB_LINEAR_LOWRES) && !ics->folds);
    ics->has_hires =
        recipe->linear.input || second_order || wants(ics, SB_ALL_HIRES | 1U << SB_DELTAK);
    ics->lowres_boxes =
        ics->folds ? __builtin_popcount(recipe->fields & SB_LINEAR_LOWRES) : ics->prunes;

    const struct sb_problem box = {SB_SINGLE,         .real = true,    .dims = 3,
                                   .items = 1,        .inverse = true, .repeats = repeats,
                                   .keeps_axes = true};
    struct sb_demand demand = {.extra = extra_memory, .context = ics};
    if (ics->has_hires) {
        struct sb_problem *problem = &demand.problems[demand.count++];
        *problem = sb_with_lengths(box, hires[0], hires[1], hires[2]);
        problem->forward = recipe->linear.input || second_order;
    }
    if (ics->prunes) {
        struct sb_problem *problem = &demand.problems[demand.count++];
        *problem = sb_with_lengths(box, lowres[0], hires[1], hires[2]);
        problem->pruned_from = ics->can_fold ? 0 : hires[0];
        problem->sampled_rows = lowres[1];
    }
    for (int i = 0; i < ics->lowres_boxes; i++)
        demand.problems[demand.count++] = sb_with_lengths(box, lowres[0], lowres[1], lowres[2]);
    ics->plan = sb_plan_boxes(boxes, &demand, distribution);
    return ics;
}

static struct sb_radial tabulate(struct sb_ics *ics, bool drawn, bool filtered)
{
    const struct sb_ics_recipe *recipe = &ics->recipe;
    struct sb_radial_function function = sb_ics_radial(recipe, drawn, filtered);
    return sb_tabulate_radial(ics->owner, ics->home, &function, recipe->linear.cells,
                              recipe->linear.box_len);
}

static struct sb_box *open_next_box(struct sb_ics *ics)
{
    struct sb_box *box = sb_open_box(ics->boxes, &ics->plan.layouts[ics->opened_boxes++]);
    sb_box_next_round(box);
    ics->home = sb_box_home(box);
    return box;
}

static void allocate(struct sb_ics *ics)
{
    ics->hires = ics->has_hires ? open_next_box(ics) : NULL;
    ics->pruned = ics->prunes ? open_next_box(ics) : NULL;
    for (int i = 0; i < ics->lowres_boxes; i++)
        ics->lowres[i] = open_next_box(ics);
    ics->sum = sb_own_memory(ics->owner, ics->home, sum_bytes(ics, ics->plan.layouts));
    ics->modes = sb_own_memory(ics->owner, ics->home, modes_bytes(ics, ics->plan.layouts));
    ics->plain = tabulate(ics, !ics->recipe.linear.input, false);
    ics->filtered = tabulate(ics, !ics->recipe.linear.input, true);
    ics->window = tabulate(ics, false, true);
    if (wants(ics, SB_SECOND_ORDER_HIRES))
        ics->unit = tabulate(ics, false, false);
}

static void deliver(const struct sb_ics *ics, enum sb_ics_field field, struct sb_box *box)
{
    ics->receiver.receive(ics->receiver.context, field, box);
}

/* From the source's modes to delta_k, and to those whose unscaled inverse is the density. */
static double to_deltak(const struct sb_ics *ics)
{
    return ics->recipe.linear.paired && !ics->recipe.linear.input ? -1 : 1;
}

static double to_density(const struct sb_ics *ics)
{
    return to_deltak(ics) / sb_box_volume(&ics->recipe.linear);
}

static double per_fundamental(const struct sb_ics *ics)
{
    return ics->recipe.linear.box_len / (2 * M_PI);
}

static void read_density(struct sb_ics *ics)
{
    const struct sb_ics_recipe *recipe = &ics->recipe;
    sb_read_box(ics->report, ics->hires, recipe->linear.input,
                (struct sb_number){SB_SINGLE, false});
    sb_box_scale(ics->hires, recipe->linear.paired ? -1 : 1);
    if (wants(ics, 1U << SB_HIRES_DENSITY))
        deliver(ics, SB_HIRES_DENSITY, ics->hires);
    if (!wants(ics, ~(1U << SB_HIRES_DENSITY)))
        return;

    sb_box_scale(ics->hires, sb_box_volume(&recipe->linear) / cells(recipe));
    sb_box_forward(ics->hires);
    ics->source = (struct sb_mode_source){.stored = sb_box_modes(ics->hires)};
    if (wants(ics, 1U << SB_DELTAK)) {
        sb_box_to_natural(ics->hires);
        deliver(ics, SB_DELTAK, ics->hires);
        sb_box_to_transposed(ics->hires);
    }
}

/* Of the field in the box. The last one leaves the whole sum there. */
static void add_next_square(struct sb_ics *ics)
{
    struct sb_grid field = sb_box_field(ics->hires);
    int i = ics->squares_added++;
    sb_add_square(ics->home, field, squares[i].weight, i > 0 ? ics->sum : NULL,
                  i + 1 < SB_LENGTH(squares) ? ics->sum : field.data);
}

/* Fills the box with the field whose modes are the source's times `gain`. */
static void make_field(const struct sb_ics *ics, struct sb_box *box, struct sb_gain gain)
{
    sb_box_run_with_step(box, sb_mode_making_step(&(struct sb_mode_recipe){ics->source, gain}));
}

static void draw_density(struct sb_ics *ics)
{
    ics->source =
        (struct sb_mode_source){.seed = ics->recipe.linear.seed, .fixed = ics->recipe.linear.fixed};
    if (wants(ics, 1U << SB_HIRES_DENSITY)) {
        make_field(ics, ics->hires,
                   (struct sb_gain){ics->plain, .constant = (float)to_density(ics)});
        deliver(ics, SB_HIRES_DENSITY, ics->hires);
        /* With no mean, the density is the trace that the first square needs. */
        if (wants(ics, SB_ALL_SECOND_ORDER))
            add_next_square(ics);
    }
    if (wants(ics, 1U << SB_DELTAK)) {
        struct sb_gain gain = {ics->plain, .constant = (float)to_deltak(ics)};
        sb_make_modes(ics->home, sb_box_modes(ics->hires), &ics->source, &gain);
        sb_box_to_natural(ics->hires);
        deliver(ics, SB_DELTAK, ics->hires);
    }
}

static void fold_linear_fields(struct sb_ics *ics)
{
    struct sb_fold fold = {
        .grid = sb_box_modes(ics->lowres[0]),
        .ratio = (int)(ics->recipe.linear.cells[0] / ics->recipe.lowres[0]),
        .seed = ics->source.seed,
        .fixed = ics->source.fixed,
        .radial = ics->filtered,
        .density_factor = (float)to_density(ics),
        .displacement_factor = (float)(to_density(ics) * per_fundamental(ics)),
    };
    for (int i = 0, box = 0; i < SB_FOLDED_FIELDS; i++) {
        if (wants(ics, 1U << (SB_LOWRES_DENSITY + i)))
            fold.fields[i] = sb_box_modes(ics->lowres[box++]).data;
    }
    sb_fold_modes(ics->home, &fold);
    for (int i = 0, box = 0; i < SB_FOLDED_FIELDS; i++) {
        if (wants(ics, 1U << (SB_LOWRES_DENSITY + i))) {
            sb_box_inverse(ics->lowres[box]);
            deliver(ics, SB_LOWRES_DENSITY + i, ics->lowres[box++]);
        }
    }
}

struct strip_recipe {
    const struct sb_ics *ics;
    struct sb_gain gain;
};

static void fill_strip(void *context, struct sb_grid strip)
{
    const struct strip_recipe *recipe = context;
    sb_make_modes(recipe->ics->home, strip, &recipe->ics->source, &recipe->gain);
}

static void prune_field(struct sb_ics *ics, enum sb_ics_field field, struct sb_gain gain)
{
    if (!wants(ics, 1U << field))
        return;
    if (ics->can_fold) {
        make_field(ics, ics->pruned, gain);
    } else {
        sb_box_inverse_pruned(ics->pruned, fill_strip, &(struct strip_recipe){ics, gain});
    }
    sb_sample_planes(ics->home, sb_box_field(ics->lowres[0]), sb_box_field(ics->pruned));
    deliver(ics, field, ics->lowres[0]);
}

/* `factor` takes the source's modes to those of a density. */
static void prune_displacement(struct sb_ics *ics, enum sb_ics_field first, struct sb_radial radial,
                               double factor)
{
    for (int axis = 0; axis < 3; axis++) {
        struct sb_gain gain = {.radial = radial};
        gain.vector[axis] = (float)(factor * per_fundamental(ics));
        prune_field(ics, first + axis, gain);
    }
}

/* The same at the high resolution, where nothing is smoothed. */
static void make_displacement(struct sb_ics *ics, enum sb_ics_field first, struct sb_radial radial,
                              double factor)
{
    for (int axis = 0; axis < 3; axis++) {
        if (!wants(ics, 1U << (first + axis)))
            continue;
        struct sb_gain gain = {.radial = radial};
        gain.vector[axis] = (float)(factor * per_fundamental(ics));
        make_field(ics, ics->hires, gain);
        deliver(ics, first + axis, ics->hires);
    }
}

/* Copies the stored source out of the box, which can then be filled with other fields. */
static void move_source(struct sb_ics *ics, void *place)
{
    struct sb_copy keep = {place, 0, ics->source.stored.data, 0, sb_modes_bytes(ics->plan.layouts),
                           1};
    if (keep.width == 0)
        return;
    sb_device_transfer(ics->home, SB_COMPUTE, keep);
    ics->source.stored.data = place;
}

static void make_second_order(struct sb_ics *ics)
{
    for (int i = ics->squares_added; i < SB_LENGTH(squares); i++) {
        struct sb_gain gain = {.radial = ics->plain};
        for (int part = 0; part < 6; part++)
            gain.tensor[part] = (float)(squares[i].tensor[part] * to_density(ics));
        make_field(ics, ics->hires, gain);
        add_next_square(ics);
    }
    sb_box_forward(ics->hires);
    ics->source = (struct sb_mode_source){.stored = sb_box_modes(ics->hires)};
    prune_displacement(ics, SB_SECOND_ORDER, ics->window, 1 / cells(&ics->recipe));
    if (wants(ics, SB_SECOND_ORDER_HIRES))
        move_source(ics, ics->sum);
    make_displacement(ics, SB_HIRES_SECOND_ORDER, ics->unit, 1 / cells(&ics->recipe));
}

void sb_make_ics(struct sb_ics *ics, struct sb_ics_receiver receiver)
{
    if (!ics->home)
        allocate(ics);
    ics->receiver = receiver;
    ics->squares_added = 0;
    (ics->recipe.linear.input ? read_density : draw_density)(ics);
    if (ics->folds) {
        fold_linear_fields(ics);
    } else {
        prune_field(ics, SB_LOWRES_DENSITY,
                    (struct sb_gain){ics->filtered, .constant = (float)to_density(ics)});
        prune_displacement(ics, SB_FIRST_ORDER, ics->filtered, to_density(ics));
    }
    if (ics->modes)
        move_source(ics, ics->modes);
    make_displacement(ics, SB_HIRES_FIRST_ORDER, ics->plain, to_density(ics));
    if (wants(ics, SB_ALL_SECOND_ORDER))
        make_second_order(ics);
    sb_device_finish(ics->home);
}

struct sb_grid sb_second_order_source(const struct sb_ics *ics)
{
    return ics->source.stored;
}
