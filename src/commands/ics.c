/* splitbox ics: Gaussian initial conditions, as 21cmFAST defines them. */
#include <inttypes.h>
#include <math.h>

#include "kernels/cpu/cpu.h"
#include "src/bench/cosmology.h"
#include "src/commands/command.h"
#include "src/cosmology/power_table.h"
#include "src/cosmology/universe.h"
#include "src/job/boxes.h"

enum power_units { PER_H, IN_MPC };
enum { ALL_LOWRES = 1U << SB_ICS_FIELDS };

static const double DEFAULT_SIGMA8 = 0.8102;

struct options {
    struct sb_shape hires_dim;
    int64_t lowres_dim, lpt;
    double box_len;
    uint64_t seed;
    struct sb_cosmology cosmology;
    const char *power_spectrum, *density;
    enum power_units power_units;
    enum sb_window filter;
    bool fixed, paired;
    unsigned fields;
    enum sb_transport transport;
};

#define FIELD(name) offsetof(struct options, name)

static const char *const power_units[] = {"h", "mpc", NULL};
static const char *const filters[] = {"tophat", "sharp-k", "gaussian", NULL};

static const struct sb_option options[] = {
    {"hires-dim", SB_SHAPE, FIELD(hires_dim), "N",
     .help = "High-resolution cells a side. Three values give a non-cubic box of cubic cells. "
             "Required without --density."},
    {"lowres-dim", SB_INTEGER, FIELD(lowres_dim), "n", .least = 1, .most = SB_LONGEST_SIDE,
     .help = "Low-resolution cells along x. Default: N/4, rounded up."},
    {"box-len", SB_REAL, FIELD(box_len), "L", .low = 1e-4, .high = 1e6,
     .help =
         "The length along x, in comoving Mpc with no h. Required, unless --density records it."},
    {"seed", SB_SEED, FIELD(seed), "S", .fallback = "1",
     .help = "One seed gives one universe, at any resolution and on any ranks."},
    {"hubble", SB_REAL, FIELD(cosmology.hubble), "h", .low = 0.1, .high = 2, .fallback = "0.6766",
     .help = "H0 in units of 100 km/s/Mpc."},
    {"omega-m", SB_REAL, FIELD(cosmology.omega_m), "X", .low = 0.01, .high = 1,
     .fallback = "0.30964144",
     .help =
         "The density of matter, baryons included, over the critical one. The universe is flat."},
    {"omega-b", SB_REAL, FIELD(cosmology.omega_b), "X", .low = 1e-6, .high = 1,
     .fallback = "0.04897468", .help = "The density of baryons, likewise."},
    {"sigma8", SB_REAL, FIELD(cosmology.sigma8), "X", .low = 1e-6, .high = 100,
     .help = "The rms in spheres of 8/h Mpc today. Default: 0.8102, or a table's own."},
    {"n-s", SB_REAL, FIELD(cosmology.n_s), "X", .high = 2, .fallback = "0.9665",
     .help = "The primordial index."},
    {"t-cmb", SB_REAL, FIELD(cosmology.t_cmb), "K", .low = 0.1, .high = 100, .fallback = "2.7255",
     .help = "The temperature of the CMB, in kelvin."},
    {"power-spectrum", SB_ARRAY, FIELD(power_spectrum), "FILE",
     .help = "A CAMB or CLASS table of k and P at z = 0. Default: Eisenstein and Hu's fit."},
    {"power-units", SB_CHOICE, FIELD(power_units), .choices = power_units,
     .help = "The table is in h/Mpc and (Mpc/h)^3, or in 1/Mpc and Mpc^3."},
    {"lpt", SB_INTEGER, FIELD(lpt), "1|2", .least = 1, .most = 2, .fallback = "1",
     .help = "2 adds the second-order displacements."},
    {"filter", SB_CHOICE, FIELD(filter), .choices = filters,
     .help = "The smoothing before low-resolution fields are sampled."},
    {"fixed", SB_FLAG, FIELD(fixed), .help = "Fix every amplitude at its rms."},
    {"paired", SB_FLAG, FIELD(paired), .help = "Negate all modes."},
    {"density", SB_ARRAY, FIELD(density), "INPUT",
     .help = "Use this high-resolution density, and its shape. Default: one is drawn."},
    {"fields", SB_SUBSET, FIELD(fields), "LIST", .choices = sb_ics_field_names,
     .help = "The datasets to make; lowres stands for all of that resolution. Default: all but "
             "deltak."},
    SB_TRANSPORT_OPTION(FIELD(transport)),
    {0},
};

static unsigned chosen_fields(const struct options *opt)
{
    unsigned lowres = opt->lpt == 2 ? SB_ALL_LOWRES : SB_LINEAR_LOWRES;
    if (!opt->fields)
        return 1U << SB_HIRES_DENSITY | lowres;
    return opt->fields & ALL_LOWRES ? (opt->fields & ~ALL_LOWRES) | lowres : opt->fields;
}

/* The sizes that follow from the options and from a box of `hires` cells. */
static struct sb_ics_recipe describe_sizes(const struct options *opt, const struct sb_shape *hires,
                                           const char *name)
{
    struct sb_ics_recipe recipe = {.fields = chosen_fields(opt)};
    if (hires->axes != 3 && (hires->axes != 1 || opt->density))
        sb_refuse("%s: is %s, and a box has three axes", name, sb_shape_text(hires).text);
    int64_t along_x = opt->lowres_dim ? opt->lowres_dim : sb_ceil_div(hires->length[0], 4);
    if (along_x > hires->length[0])
        sb_refuse("--lowres-dim %" PRId64 ": is more than the %" PRId64
                  " high-resolution cells along x",
                  along_x, hires->length[0]);

    for (int axis = 0; axis < 3; axis++) {
        int64_t side = recipe.hires[axis] = hires->length[hires->axes == 3 ? axis : 0];
        if (side < 2 || side > SB_LONGEST_SIDE)
            sb_refuse("%s: has a side of %" PRId64 ", and it must be from 2 to %d", name, side,
                      SB_LONGEST_SIDE);
        recipe.lowres[axis] = side * along_x / hires->length[0];
        if (side * along_x % hires->length[0] != 0 && recipe.fields & SB_ALL_LOWRES)
            sb_refuse("%s%" PRId64 " gives no whole number of cells on every axis of %s; give a "
                      "--lowres-dim that is a multiple of %" PRId64,
                      opt->lowres_dim ? "--lowres-dim: " : "the default --lowres-dim of ", along_x,
                      sb_shape_text(hires).text,
                      hires->length[0] /
                          sb_common_divisor(sb_common_divisor(hires->length[0], hires->length[1]),
                                            hires->length[2]));
    }
    return recipe;
}

static void check_options(const struct sb_step *step)
{
    const struct options *opt = step->options;
    if (opt->cosmology.omega_b >= opt->cosmology.omega_m)
        sb_refuse("--omega-b %g: must be less than --omega-m, %g", opt->cosmology.omega_b,
                  opt->cosmology.omega_m);
    if (opt->lpt == 1 && opt->fields & SB_SECOND_ORDER_LOWRES)
        sb_refuse("--fields: the 2LPT fields need --lpt 2");
    if (opt->density && (opt->fixed || opt->power_spectrum || opt->cosmology.sigma8 > 0))
        sb_refuse(
            "--density: is used as it is, so --fixed, --sigma8 and --power-spectrum cannot apply");
    if (opt->hires_dim.axes && !opt->density)
        describe_sizes(opt, &opt->hires_dim, "--hires-dim");
}

static void check(const struct sb_step *step)
{
    const struct options *opt = step->options;
    if (!opt->density && !(opt->hires_dim.axes && opt->box_len > 0))
        sb_refuse("%s: needs --hires-dim and --box-len, or --density", step->origin);
    if (!opt->density && step->common.select)
        sb_refuse("--select: ics has nothing to select from without --density");
    check_options(step);
}

/* A density that ics has made brings its cosmology, unless the user gives another. */
static void inherit(struct sb_step *step, const struct sb_input *density, const char *attribute,
                    const char *option)
{
    struct sb_setting *setting = sb_settings_find(&step->settings, option);
    double value = sb_input_positive(density, attribute);
    if (!setting->given && value >= setting->option->low && value <= setting->option->high)
        sb_settle_real(&step->settings, setting->field, value);
}

static struct sb_ics_recipe from_density(struct sb_job *job)
{
    struct options *opt = job->step->options;
    struct sb_input *density = sb_open_named_input(job, opt->density, job->step->common.select);
    const struct sb_shape *shape = sb_input_shape(density);
    sb_require_real(job, density);
    struct sb_ics_recipe recipe = describe_sizes(opt, shape, sb_input_name(density));
    recipe.density = density;
    inherit(job->step, density, "hubble", "hubble");
    inherit(job->step, density, "omega_m", "omega-m");
    inherit(job->step, density, "omega_b", "omega-b");

    const struct sb_shape *given = &opt->hires_dim;
    for (int axis = 0; given->axes && axis < 3; axis++) {
        if (given->axes == 2 || given->axes > 3 ||
            given->length[axis % given->axes] != shape->length[axis])
            sb_refuse("--hires-dim: does not match %s, which is %s", sb_input_name(density),
                      sb_shape_text(shape).text);
    }
    if (opt->box_len == 0 && sb_input_cell_size(density) <= 0)
        sb_refuse("%s: records no length for cubic cells; give --box-len", sb_input_name(density));
    if (opt->box_len == 0)
        sb_settle_real(&job->step->settings, &opt->box_len,
                       sb_input_cell_size(density) * (double)shape->length[0]);
    return recipe;
}

/* From the fundamental of the longest side to the corner, with or without the Nyquist planes. */
static struct sb_k_range k_range(const struct sb_ics_recipe *recipe, bool with_nyquist)
{
    double per_cell = 2 * M_PI * (double)recipe->hires[0] / recipe->box_len, corner = 0;
    int64_t longest = 0;
    for (int axis = 0; axis < 3; axis++) {
        int64_t side = recipe->hires[axis], highest = (side - 1) / 2;
        corner = hypot(corner, with_nyquist ? 0.5 : (double)highest / (double)side);
        longest = sb_max(longest, side);
    }
    return (struct sb_k_range){per_cell / (double)longest,
                               per_cell * fmax(corner, 1 / (double)longest)};
}

static struct sb_spectrum make_spectrum(struct sb_job *job, const struct sb_ics_recipe *recipe)
{
    struct options *opt = job->step->options;
    struct sb_cosmology *cosmology = &opt->cosmology;
    if (opt->power_spectrum) {
        struct sb_input *table = sb_open_named_input(job, opt->power_spectrum, NULL);
        if (!sb_given(&job->step->settings, &opt->power_units) &&
            sb_input_says(table, "units", SB_SPECTRUM_UNITS))
            opt->power_units = IN_MPC;
        return sb_read_spectrum(
            job, &(struct sb_table_request){table, cosmology->hubble, opt->power_units == PER_H,
                                            cosmology->sigma8, k_range(recipe, false)});
    }
    if (cosmology->sigma8 == 0)
        sb_settle_real(&job->step->settings, &cosmology->sigma8, DEFAULT_SIGMA8);
    struct sb_spectrum spectrum = sb_fitted_spectrum(cosmology);
    if (!(spectrum.amplitude > 0 && isfinite(spectrum.amplitude)))
        sb_refuse(
            "--omega-b: Eisenstein and Hu's fit fails with so many baryons; give --power-spectrum");
    return spectrum;
}

static struct sb_ics_recipe settle(struct sb_job *job)
{
    struct options *opt = job->step->options;
    struct sb_ics_recipe recipe =
        opt->density ? from_density(job) : describe_sizes(opt, &opt->hires_dim, "--hires-dim");
    opt->lowres_dim = recipe.lowres[0];
    recipe.box_len = opt->box_len;
    recipe.window = opt->filter;
    recipe.paired = opt->paired;
    recipe.seed = opt->seed;
    recipe.fixed = opt->fixed;
    opt->fields = recipe.fields;
    if (!opt->density)
        recipe.spectrum = make_spectrum(job, &recipe);
    return recipe;
}

static struct sb_dataset describe_field(const struct sb_ics_recipe *recipe, enum sb_ics_field field)
{
    const int64_t *cells = SB_ALL_LOWRES >> field & 1 ? recipe->lowres : recipe->hires;
    struct sb_dataset dataset = {
        sb_ics_field_names[field], {3, {cells[0], cells[1], cells[2]}}, SB_FLOAT32};
    if (field == SB_DELTAK) {
        dataset.shape.length[2] = cells[2] / 2 + 1;
        dataset.element = SB_COMPLEX64;
        dataset.units = "Mpc^3";
    } else if (field >= SB_FIRST_ORDER) {
        dataset.units = "Mpc";
    }
    return dataset;
}

static void write_field(void *context, enum sb_ics_field field, struct sb_box *box)
{
    struct sb_job *job = context;
    const struct options *opt = job->step->options;
    sb_write_box(job, box, job->output, __builtin_popcount(opt->fields & ((1U << field) - 1)), 0);
}

static void run(struct sb_job *job)
{
    const struct options *opt = job->step->options;
    struct sb_ics_recipe recipe = settle(job);
    struct sb_ics *ics = sb_plan_ics(job, &recipe, opt->transport, 0);

    struct sb_dataset datasets[SB_ICS_FIELDS + 1];
    int fields = 0;
    for (enum sb_ics_field field = 0; field < SB_ICS_FIELDS; field++) {
        if (recipe.fields >> field & 1)
            datasets[fields++] = describe_field(&recipe, field);
    }
    struct sb_k_range range = k_range(&recipe, true);
    int64_t rows = sb_spectrum_rows(range);
    datasets[fields] =
        (struct sb_dataset){"input_power", {2, {rows, 2}}, SB_FLOAT64, SB_SPECTRUM_UNITS};
    if (!sb_begin_output(job, datasets, fields + !recipe.density))
        return;

    sb_record_universe(job, opt->box_len, &opt->cosmology);
    if (recipe.density) {
        sb_pass_on_seed(job, recipe.density);
    } else {
        sb_output_set_numbers(job->output, "/", "seed", SB_UINT64, &opt->seed, 1);
        void *table = sb_job_allocate(job, &sb_cpu, 2 * rows * (int64_t)sizeof(double));
        sb_tabulate_spectrum(&recipe.spectrum, range, table);
        sb_write_whole(job, fields, table);
    }
    sb_make_ics(ics, (struct sb_ics_receiver){write_field, job});
}

static void bench(struct sb_job *job, struct sb_bench *bench)
{
    struct options *opt = job->step->options;
    if (!opt->hires_dim.axes)
        opt->hires_dim = *sb_bench_shape(job, bench, 1024);
    if (opt->box_len == 0)
        opt->box_len = (double)opt->hires_dim.length[0] / 2;
    check_options(job->step);
    struct sb_ics_recipe recipe = settle(job);
    sb_bench_ics(job, bench, &recipe, opt->transport);
}

const struct sb_command sb_ics_command = {
    .name = "ics",
    .summary = "Cosmological initial conditions, as 21cmFAST's.",
    .usage = "--hires-dim N --box-len L -o OUT.h5 [options]",
    .description =
        "Draws a Gaussian density, linear at z = 0, and writes /hires_density, the smoothed\n"
        "and sampled /lowres_density, the displacements /lowres_vx, _vy and _vz, with\n"
        "--lpt 2 also /lowres_vx_2LPT and its fellows, on request /deltak, and the spectrum\n"
        "that was used, /input_power.\n",
    .options = options,
    .options_bytes = sizeof(struct options),
    .check = check,
    .run = run,
    .bench = bench,
};
