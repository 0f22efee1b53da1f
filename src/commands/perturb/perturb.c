/* splitbox perturb: evolves initial conditions to the density and velocity at a redshift. */
#include "src/commands/perturb/perturb.h"

#include <inttypes.h>

#include "src/cli/command.h"
#include "src/commands/perturb/input.h"
#include "src/commands/shared/box_options.h"
#include "src/commands/shared/universe.h"
#include "src/commands/table.h"
#include "src/run/array/boxes.h"
#include "src/run/attributes.h"
#include "src/run/outputs.h"

#define FIELD(name) offsetof(struct sb_perturb_options, name)

static const struct sb_option options[] = {
    {"redshift", SB_REALS, FIELD(redshift), "Z[,Z...]", .high = SB_INITIAL_REDSHIFT,
     .required = true,
     .help = "The redshift of the result. With several redshifts, the input is read once, and the "
             "results are stacked along a new first axis."},
    {"lpt", SB_INTEGER, FIELD(lpt), "1|2", .least = 1, .most = 2,
     .help = "The order of Lagrangian perturbation theory. Default: the highest order that the "
             "input has."},
    SB_DISTRIBUTION_OPTIONS(FIELD(distribution)),
    {0},
};

enum { DENSITY, VELOCITY, DATASETS };

static void check_file(const struct sb_step *step, const char *path)
{
    (void)step;
    sb_check_ics_file(path);
}

static void check(const struct sb_step *step)
{
    sb_check_box_step(step, &((const struct sb_perturb_options *)step->options)->distribution);
}

static void run(struct sb_job *job)
{
    struct sb_perturb_options *opt = job->step->options;
    struct sb_ics_input file = {job};
    struct sb_particles particles = sb_open_particles(&file, opt->lpt);
    opt->lpt = particles.second_order ? 2 : 1;
    if (particles.hires[0] % particles.lowres[0] != 0)
        sb_warn(&job->report,
                "%s: its %" PRId64
                " high-resolution cells along each side are not a multiple of its %" PRId64
                " low-resolution ones, so the density has a false grid pattern, as in 21cmFAST; "
                "give ics a --lowres-dim that divides --hires-dim",
                job->step->inputs[0], particles.hires[0], particles.lowres[0]);
    struct sb_perturb *perturb =
        sb_plan_perturb(&job->owner, &job->report, job->boxes, &particles, &opt->distribution);

    const struct sb_reals *redshifts = &opt->redshift;
    struct sb_shape shape = {redshifts->count > 1, {redshifts->count}};
    for (int axis = 0; axis < 3; axis++)
        shape.length[shape.axes++] = particles.lowres[axis];
    const struct sb_dataset datasets[DATASETS] = {
        [DENSITY] = {"density", shape, SB_FLOAT32},
        [VELOCITY] = {"velocity_z", shape, SB_FLOAT32, "Mpc/s"},
    };
    sb_begin_output(job, datasets, DATASETS);
    sb_record_universe(job, particles.box_len, &particles.cosmology);
    sb_carry_seed(job, file.fields[SB_HIRES_DENSITY]);
    sb_carry_spectrum(job, file.fields[SB_HIRES_DENSITY]);
    sb_output_set_numbers(job->output, "/", "redshift", SB_FLOAT64, redshifts->values,
                          redshifts->count);
    if (sb_is_dry_run(job))
        return;
    sb_read_particles(&file, perturb);
    for (int i = 0; i < redshifts->count; i++) {
        int64_t offset = i * sb_product(particles.lowres, 3);
        struct sb_box *box = sb_perturb_density(perturb, redshifts->values[i]);
        sb_write_box(&job->report, box, job->output, DENSITY, offset);
        sb_perturb_velocity(perturb, redshifts->values[i]);
        sb_write_box(&job->report, box, job->output, VELOCITY, offset);
    }
}

const struct sb_command sb_perturb_command = {
    .name = "perturb",
    .summary = "Evolves the output of ics to a given redshift.",
    .usage = "ICS.h5 --redshift Z[,Z...] -o OUT.h5 [options]",
    .description = "Reads the output of ics, and moves the mass of each high-resolution cell to "
                   "its position at the given redshift, as 21cmFAST does. Writes /density and "
                   "/velocity_z on the low-resolution grid.",
    .inputs = 1,
    .lacks = {"select", "channel", "series"},
    .options = options,
    .options_bytes = sizeof(struct sb_perturb_options),
    .check_file = check_file,
    .datasets = sb_ics_field_names,
    .check = check,
    .run = run,
};
