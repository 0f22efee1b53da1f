/* splitbox ics: makes Gaussian initial conditions, as 21cmFAST defines them. */
#include "src/commands/ics/ics.h"

#include "src/base/error.h"
#include "src/cli/command.h"
#include "src/commands/ics/output.h"
#include "src/commands/ics/recipe.h"
#include "src/commands/shared/box_options.h"
#include "src/commands/shared/universe.h"
#include "src/commands/table.h"
#include "src/run/idle.h"

#define FIELD(name) offsetof(struct sb_ics_options, name)

static const char *const filters[] = {"tophat", "sharp-k", "gaussian", NULL};

static const struct sb_option options[] = {
    {"hires-dim", SB_SHAPE, FIELD(hires_dim), "N",
     .help = "The number of high-resolution cells along each side. Three values give a non-cubic "
             "box of cubic cells. Required without --density."},
    {"lowres-dim", SB_INTEGER, FIELD(lowres_dim), "n", .least = 1, .most = SB_LONGEST_BOX_SIDE,
     .help = "The number of low-resolution cells along x. Default: N/4, rounded up."},
    SB_UNIVERSE_OPTIONS(FIELD(recipe.linear), FIELD(given)),
    {"lpt", SB_INTEGER, FIELD(lpt), "1|2", .least = 1, .most = 2, .fallback = "1",
     .help = "The order of Lagrangian perturbation theory. 2 adds the second-order displacements."},
    {"filter", SB_CHOICE, FIELD(recipe.window), .choices = filters,
     .help =
         "The filter that smooths the fields before they are sampled on the low-resolution grid."},
    SB_MODE_OPTIONS(FIELD(recipe.linear), FIELD(given)),
    {"fields", SB_SUBSET, FIELD(recipe.fields), "LIST", .choices = sb_ics_field_names,
     .help = "The datasets to write, separated by commas. lowres and hires stand for all datasets "
             "of that resolution. Default: hires_density and lowres."},
    SB_DISTRIBUTION_OPTIONS(FIELD(distribution)),
    {0},
};

void sb_check_ics_options(const struct sb_step *step)
{
    const struct sb_ics_options *opt = step->options;
    sb_check_linear_options(step, &opt->given, &opt->recipe.linear);
    if (opt->lpt == 1 && opt->recipe.fields & SB_ALL_SECOND_ORDER)
        sb_refuse("--fields: the 2LPT fields need --lpt 2");
    struct sb_ics_recipe trial = opt->recipe;
    if (!opt->given.density)
        sb_size_recipe(&trial, &opt->hires_dim, "--hires-dim", opt->lowres_dim, opt->lpt);
}

static void check(const struct sb_step *step)
{
    const struct sb_ics_options *opt = step->options;
    sb_check_box_step(step, &opt->distribution);
    if (!opt->given.density && !(opt->hires_dim.axes && opt->recipe.linear.box_len > 0))
        sb_refuse("%s: needs --hires-dim and --box-len, or --density", step->origin);
    sb_check_ics_options(step);
}

void sb_complete_ics_recipe(struct sb_job *job, struct sb_ics_options *opt)
{
    struct sb_ics_recipe *recipe = &opt->recipe;
    sb_open_linear_density(job, &opt->given, &recipe->linear);
    const struct sb_input *density = recipe->linear.input;
    sb_size_recipe(recipe, density ? sb_input_shape(density) : &opt->hires_dim,
                   density ? sb_input_name(density) : "--hires-dim", opt->lowres_dim, opt->lpt);
    if (density && opt->hires_dim.axes)
        sb_match_density(recipe, &opt->hires_dim);
    sb_complete_linear_density(job, &opt->given, &recipe->linear);
    opt->lowres_dim = recipe->lowres[0];
}

static void warn_of_idle_grids(struct sb_job *job, const struct sb_ics_recipe *recipe, int64_t lpt)
{
    if (lpt == 2 && !(recipe->fields & SB_ALL_SECOND_ORDER))
        sb_warn_of_idle(job, "lpt", "unless --fields names a 2LPT field");
    if (!(recipe->fields & SB_ALL_LOWRES)) {
        const char *why = "unless --fields names a low-resolution field";
        bool is_default = recipe->lowres[0] == sb_default_lowres(recipe->linear.cells[0]);
        (is_default ? sb_warn_of_idle_argument : sb_warn_of_idle)(job, "lowres-dim", why);
        sb_warn_of_idle(job, "filter", why);
    } else if (recipe->lowres[0] == recipe->linear.cells[0]) {
        sb_warn_of_idle(job, "filter", "when both grids are equal, since nothing is smoothed");
    }
}

static void run(struct sb_job *job)
{
    struct sb_ics_options *opt = job->step->options;
    sb_complete_ics_recipe(job, opt);
    sb_warn_of_idle_linear_options(job, &opt->given, &opt->recipe.linear);
    warn_of_idle_grids(job, &opt->recipe, opt->lpt);
    struct sb_ics *ics =
        sb_plan_ics(&job->owner, &job->report, job->boxes, &opt->recipe, &opt->distribution, 0);
    sb_begin_ics_output(job, &opt->recipe, &opt->given.cosmology);
    if (!sb_is_dry_run(job))
        sb_write_ics(job, ics, &opt->recipe);
}

const struct sb_command sb_ics_command = {
    .name = "ics",
    .summary = "Makes initial conditions on a grid, as 21cmFAST does.",
    .usage = "--hires-dim N --box-len L -o OUT.h5 [options]",
    .description =
        "Draws a Gaussian random density field, extrapolated linearly to z = 0, and writes it to "
        "/hires_density. A smoothed copy on a coarser grid goes to /lowres_density, and the "
        "displacements go to /lowres_vx, /lowres_vy and /lowres_vz. With --lpt 2, the second-order "
        "displacements go to the same names with _2LPT added. /input_power holds the power "
        "spectrum that was used. --fields can add the Fourier modes, /deltak, and high-resolution "
        "displacements such as /hires_vx.",
    .input_option = "density",
    .options = options,
    .options_bytes = sizeof(struct sb_ics_options),
    .check = check,
    .run = run,
};
