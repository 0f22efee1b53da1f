/* splitbox deposit: spreads particles over a grid, and writes their density contrast. */
#include "src/commands/deposit/deposit.h"

#include <math.h>

#include "kernels/deposit/extent.h"
#include "src/commands/deposit/input.h"
#include "src/commands/shared/box_options.h"
#include "src/commands/table.h"
#include "src/run/attributes.h"
#include "src/run/outputs.h"

#define FIELD(name) offsetof(struct sb_deposit_options, name)

static const char *const schemes[] = {"cic", "ngp", "tsc", "pcs", NULL};
static const char *const length_units[] = {"auto", "Mpc", "Mpc/h", "kpc", "kpc/h", NULL};
static const char *const velocity_units[] = {"auto", "km/s", "gadget", NULL};

static const struct sb_option options[] = {
    {"dim", SB_INTEGER, FIELD(dim), "N", .least = 1, .most = SB_MOST_CELLS_A_SIDE, .required = true,
     .help = "The number of cells along each axis of the grid."},
    {"box-len", SB_REAL, FIELD(box_len), "L", .low = 1e-30, .high = 1e30,
     .help = "The side of a catalogue's box, in the unit of its positions. Default: what the input "
             "records."},
    {"scheme", SB_CHOICE, FIELD(scheme), .choices = schemes,
     .help = "The mass assignment scheme. Along each axis, ngp spreads a particle over 1 cell, cic "
             "over 2, tsc over 3 and pcs over 4."},
    {"weights", SB_ARRAY, FIELD(weights), "INPUT",
     .help = "An array with one weight for each particle. Default: a snapshot's masses, else 1."},
    {"deconvolve", SB_FLAG, FIELD(deconvolve),
     .help = "Undo the smoothing that --scheme causes, by dividing the Fourier modes by its window "
             "function."},
    {"interlace", SB_FLAG, FIELD(interlace),
     .help = "Deposit the particles again on a grid shifted by half a cell, and average the two "
             "results. This cancels most of the aliasing."},
    {"redshift-space", SB_FLAG, FIELD(redshift_space),
     .help = "First move the particles of a snapshot along z by v/(aH)."},
    {"length-unit", SB_CHOICE, FIELD(length_unit), .choices = length_units,
     .help = "The unit of the positions. auto uses the unit that the input records."},
    {"velocity-unit", SB_CHOICE, FIELD(velocity_unit), .choices = velocity_units,
     .help = "The unit of a snapshot's velocities. gadget means the velocity in km/s divided by "
             "the square root of the scale factor. auto uses what the snapshot records."},
    {"redshift", SB_REAL, FIELD(redshift), "Z", .low = -0.99, .high = 1e4,
     .help = "The redshift of the snapshot. Default: what the snapshot records."},
    {"hubble", SB_REAL, FIELD(hubble), "h", .low = 0.1, .high = 2,
     .help = "H0 in units of 100 km/s/Mpc. Default: what the snapshot records."},
    {"omega-m", SB_REAL, FIELD(omega_m), "X", .low = 0.01, .high = 1,
     .help = "The density of matter in a flat universe. Default: the snapshot's own universe."},
    {"w0", SB_REAL, FIELD(w0), "W", .low = -3, .high = 0,
     .help = "Dark energy has w = w0 + wa (1 - a). Default: what the snapshot records, else -1."},
    {"wa", SB_REAL, FIELD(wa), "W", .low = -5, .high = 5,
     .help = "How the equation of state of dark energy changes with time. Default: what the "
             "snapshot records, else 0."},
    SB_DISTRIBUTION_OPTIONS(FIELD(distribution)),
    {0},
};

struct sb_deposit_request sb_describe_deposit(const struct sb_deposit_options *opt)
{
    static const int orders[] = {[SB_NGP] = 1, [SB_CIC] = 2, [SB_TSC] = 3, [SB_PCS] = 4};
    return (struct sb_deposit_request){opt->dim, orders[opt->scheme], opt->deconvolve,
                                       opt->interlace};
}

static void record_known(struct sb_job *job, const char *name, double value)
{
    if (isfinite(value))
        sb_record_real(job, name, value);
}

static void record_box(struct sb_job *job, const struct sb_particle_input *input,
                       const struct sb_weight_sums *weights)
{
    const struct sb_deposit_options *opt = job->step->options;
    sb_record_real(job, "box_len", opt->box_len);
    if (input->is_snapshot || opt->length_unit != SB_LENGTH_AS_RECORDED)
        sb_output_set_text(job->output, "/", "length_unit",
                           length_units[input->is_snapshot ? SB_MPC : opt->length_unit]);
    else
        sb_copy_attribute(job, input->fields[SB_POSITIONS], "/", "length_unit");
    sb_record_real(job, "shot_noise", pow(opt->box_len, 3) / weights->effective_count);
    sb_output_set_integer(job->output, "/", "particles", input->count);
    if (opt->redshift_space)
        sb_output_set_integer(job->output, "/", "redshift_space", 1);
    record_known(job, "redshift", input->header.redshift);
    record_known(job, "hubble", input->header.hubble);
    record_known(job, "omega_m", input->header.omega_m);
    record_known(job, "omega_b", input->header.omega_b);
}

static void check(const struct sb_step *step)
{
    sb_check_box_step(step, &((const struct sb_deposit_options *)step->options)->distribution);
}

static void run(struct sb_job *job)
{
    const struct sb_deposit_options *opt = job->step->options;
    struct sb_particle_input input = sb_open_particle_input(job);
    struct sb_deposit_request request = sb_describe_deposit(opt);
    request.particles = input.count;
    request.has_weights = input.fields[SB_WEIGHTS] != NULL;
    request.batch_bytes_each = sb_particle_bytes(&input);
    request.fixed_bytes = SB_EXTENT_SCRATCH_BYTES;
    struct sb_grid_deposit *deposit =
        sb_plan_deposit(&job->owner, &job->report, job->boxes, &request, &opt->distribution);
    struct sb_weight_sums weights = sb_weigh_particles(job, &input, deposit);

    const struct sb_dataset density = {"density", {3, {opt->dim, opt->dim, opt->dim}}, SB_FLOAT32};
    sb_begin_output(job, &density, 1);
    record_box(job, &input, &weights);
    if (sb_is_dry_run(job))
        return;
    sb_stream_particles(job, input, &weights, deposit);
    sb_write_box(&job->report, sb_finish_deposit(deposit), job->output, 0, 0);
}

const struct sb_command sb_deposit_command = {
    .name = "deposit",
    .summary = "Turns a catalogue or a snapshot of particles into a density grid.",
    .usage = "INPUT --dim N -o OUT.h5 [options]",
    .description = "Assigns the particles of a periodic box to the cells of a grid, and writes the "
                   "density contrast to /density. INPUT is either a catalogue, which is an array "
                   "of positions of shape [n, 3], or a SWIFT or Gadget snapshot.",
    .inputs = 1,
    .reads_snapshots = true,
    .lacks = {"channel", "series"},
    .options = options,
    .options_bytes = sizeof(struct sb_deposit_options),
    .check = check,
    .run = run,
};
