/* splitbox ics: Gaussian initial conditions, as 21cmFAST defines them. */
#include "src/commands/ics/ics.h"

#include <math.h>

#include "src/base/error.h"
#include "src/cli/command.h"
#include "src/commands/ics/output.h"
#include "src/commands/ics/recipe.h"
#include "src/commands/shared/box_options.h"
#include "src/commands/shared/universe.h"
#include "src/commands/table.h"
#include "src/run/idle.h"
#include "src/run/inputs.h"

static const double DEFAULT_SIGMA8 = 0.8102;

#define FIELD(name) offsetof(struct sb_ics_options, name)

static const char *const power_units[] = {"h", "mpc", NULL};
static const char *const filters[] = {"tophat", "sharp-k", "gaussian", NULL};

static const struct sb_option options[] = {
    {"hires-dim", SB_SHAPE, FIELD(hires_dim), "N",
     .help = "High-resolution cells a side. Three values give a non-cubic box of cubic cells. "
             "Required without --density."},
    {"lowres-dim", SB_INTEGER, FIELD(lowres_dim), "n", .least = 1, .most = SB_LONGEST_BOX_SIDE,
     .help = "Low-resolution cells along x. Default: N/4, rounded up."},
    {"box-len", SB_REAL, FIELD(recipe.box_len), "L", .low = 1e-4, .high = 1e6,
     .help =
         "The length along x, in comoving Mpc with no h. Required, unless --density records it."},
    {"seed", SB_SEED, FIELD(recipe.seed), "S", .fallback = "1",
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
     .help = "The table is in h/Mpc and (Mpc/h)^3, or in 1/Mpc and Mpc^3. Default: h, or mpc for "
             "an /input_power."},
    {"lpt", SB_INTEGER, FIELD(lpt), "1|2", .least = 1, .most = 2, .fallback = "1",
     .help = "2 adds the second-order displacements."},
    {"filter", SB_CHOICE, FIELD(recipe.window), .choices = filters,
     .help = "The smoothing before low-resolution fields are sampled."},
    {"fixed", SB_FLAG, FIELD(recipe.fixed), .help = "Fix every amplitude at its rms."},
    {"paired", SB_FLAG, FIELD(recipe.paired), .help = "Negate all modes."},
    {"density", SB_ARRAY, FIELD(density), "INPUT",
     .help = "Use this high-resolution density, and its shape. Default: one is drawn."},
    {"fields", SB_SUBSET, FIELD(recipe.fields), "LIST", .choices = sb_ics_field_names,
     .help = "The datasets to make; lowres stands for all of that resolution. Default: all but "
             "deltak."},
    SB_DISTRIBUTION_OPTIONS(FIELD(distribution)),
    {0},
};

static void check_baryons(const struct sb_cosmology *cosmology)
{
    if (cosmology->omega_b >= cosmology->omega_m)
        sb_refuse("--omega-b %g: must be less than --omega-m, %g", cosmology->omega_b,
                  cosmology->omega_m);
}

void sb_check_ics_options(const struct sb_step *step)
{
    const struct sb_ics_options *opt = step->options;
    if (!opt->density)
        check_baryons(&opt->cosmology);
    if (opt->lpt == 1 && opt->recipe.fields & SB_SECOND_ORDER_LOWRES)
        sb_refuse("--fields: the 2LPT fields need --lpt 2");
    if (opt->density && (opt->recipe.fixed || opt->power_spectrum || opt->cosmology.sigma8 > 0))
        sb_refuse(
            "--density: is used as it is, so --fixed, --sigma8 and --power-spectrum cannot apply");
    struct sb_ics_recipe trial = opt->recipe;
    if (!opt->density)
        sb_size_recipe(&trial, &opt->hires_dim, "--hires-dim", opt->lowres_dim, opt->lpt);
}

static void check(const struct sb_step *step)
{
    const struct sb_ics_options *opt = step->options;
    sb_check_box_step(step, &opt->distribution);
    if (!opt->density && !(opt->hires_dim.axes && opt->recipe.box_len > 0))
        sb_refuse("%s: needs --hires-dim and --box-len, or --density", step->origin);
    if (!opt->density && step->common.select)
        sb_refuse("--select: ics has nothing to select from without --density");
    sb_check_ics_options(step);
}

static void open_density(struct sb_job *job, struct sb_ics_options *opt)
{
    struct sb_ics_recipe *recipe = &opt->recipe;
    struct sb_input *density = recipe->density =
        sb_open_named_input(job, opt->density, job->step->common.select);
    sb_require_real(job, density);
    sb_size_recipe(recipe, sb_input_shape(density), sb_input_name(density), opt->lowres_dim,
                   opt->lpt);
    if (opt->hires_dim.axes)
        sb_match_density(recipe, &opt->hires_dim);
    if (recipe->box_len == 0)
        sb_settle_real(&job->step->settings, &recipe->box_len, sb_recorded_length(density));
    sb_take_default(job, density, "hubble", "hubble");
    sb_take_default(job, density, "omega_m", "omega-m");
    sb_take_default(job, density, "omega_b", "omega-b");
    check_baryons(&opt->cosmology);
}

static struct sb_spectrum make_spectrum(struct sb_job *job, struct sb_ics_options *opt)
{
    struct sb_cosmology *cosmology = &opt->cosmology;
    if (opt->power_spectrum) {
        struct sb_input *table = sb_open_spectrum(job, opt->power_spectrum);
        bool is_given = sb_given(&job->step->settings, &opt->power_units);
        if (!is_given && sb_input_says(table, "units", SB_SPECTRUM_UNITS))
            opt->power_units = SB_IN_MPC;
        return sb_read_spectrum(
            job, &(struct sb_table_request){table, cosmology->hubble, opt->power_units == SB_PER_H,
                                            is_given, cosmology->sigma8,
                                            sb_k_range_of(&opt->recipe, false)});
    }
    if (cosmology->sigma8 == 0)
        sb_settle_real(&job->step->settings, &cosmology->sigma8, DEFAULT_SIGMA8);
    struct sb_spectrum spectrum = sb_fitted_spectrum(cosmology);
    if (!(spectrum.amplitude > 0 && isfinite(spectrum.amplitude)))
        sb_refuse(
            "--omega-b: Eisenstein and Hu's fit fails with so many baryons; give --power-spectrum");
    return spectrum;
}

void sb_complete_ics_recipe(struct sb_job *job, struct sb_ics_options *opt)
{
    if (opt->density) {
        open_density(job, opt);
    } else {
        sb_size_recipe(&opt->recipe, &opt->hires_dim, "--hires-dim", opt->lowres_dim, opt->lpt);
        opt->recipe.spectrum = make_spectrum(job, opt);
    }
    opt->lowres_dim = opt->recipe.lowres[0];
}

static void warn_of_idle_spectrum(struct sb_job *job, const struct sb_ics_options *opt)
{
    const char *why = opt->density ? "with --density, which is used as it is"
                                   : "on the table of --power-spectrum, only on the built-in fit";
    if (opt->density || opt->power_spectrum) {
        sb_warn_of_idle(job, "n-s", why);
        sb_warn_of_idle(job, "t-cmb", why);
    }
    if (opt->power_spectrum)
        sb_warn_of_idle(job, "omega-b", why);
    else
        sb_warn_of_idle(job, "power-units", "without --power-spectrum");
    if (opt->density)
        sb_warn_of_idle(job, "seed", why);
}

static void warn_of_idle_grids(struct sb_job *job, const struct sb_ics_recipe *recipe, int64_t lpt)
{
    if (lpt == 2 && !(recipe->fields & SB_SECOND_ORDER_LOWRES))
        sb_warn_of_idle(job, "lpt", "unless --fields names a 2LPT field");
    if (!(recipe->fields & SB_ALL_LOWRES)) {
        const char *why = "unless --fields names a low-resolution field";
        bool is_default = recipe->lowres[0] == sb_default_lowres(recipe->hires[0]);
        (is_default ? sb_warn_of_idle_argument : sb_warn_of_idle)(job, "lowres-dim", why);
        sb_warn_of_idle(job, "filter", why);
    } else if (recipe->lowres[0] == recipe->hires[0]) {
        sb_warn_of_idle(job, "filter", "when both grids are equal, since nothing is smoothed");
    }
    if (!recipe->density || sb_input_channels(recipe->density) == 0)
        sb_warn_of_idle_argument(job, "channel",
                                 "unless --density is a TIFF, PNG or OME-Zarr image");
}

static void run(struct sb_job *job)
{
    struct sb_ics_options *opt = job->step->options;
    sb_complete_ics_recipe(job, opt);
    warn_of_idle_spectrum(job, opt);
    warn_of_idle_grids(job, &opt->recipe, opt->lpt);
    struct sb_ics *ics =
        sb_plan_ics(&job->owner, &job->report, job->boxes, &opt->recipe, &opt->distribution, 0);
    sb_begin_ics_output(job, &opt->recipe, &opt->cosmology);
    if (!sb_is_dry_run(job))
        sb_write_ics(job, ics, &opt->recipe);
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
    .input_option = "density",
    .options = options,
    .options_bytes = sizeof(struct sb_ics_options),
    .check = check,
    .run = run,
};
