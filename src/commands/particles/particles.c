/* splitbox particles: makes the initial conditions for an N-body code. */
#include "src/commands/particles/particles.h"

#include <inttypes.h>

#include "src/cli/command.h"
#include "src/commands/particles/snapshot.h"
#include "src/commands/shared/box_options.h"
#include "src/commands/table.h"
#include "src/io/base/paths.h"
#include "src/io/input_attributes.h"
#include "src/run/idle.h"

/* A padded line of this side still takes one pass on a GPU. */
enum { LONGEST_SIDE = 16384 };

/* About what the HDF5 library takes for each file that is open. */
#define OPEN_FILE_BYTES (640 * SB_KIB)

#define FIELD(name) offsetof(struct sb_particles_options, name)

static const char *const formats[] = {"swift", "gadget", NULL};

static const struct sb_option options[] = {
    {"dim", SB_INTEGER, FIELD(dim), "N", .least = 2, .most = LONGEST_SIDE,
     .help = "The number of particles along each side, which must be even. Required without "
             "--density."},
    {"redshift", SB_REAL, FIELD(redshift), "Z", .high = 1e4, .required = true,
     .help = "The redshift at which the simulation starts."},
    {"lpt", SB_INTEGER, FIELD(lpt), "1|2|3", .least = 1, .most = SB_HIGHEST_ORDER, .fallback = "3",
     .help = "The order of Lagrangian perturbation theory."},
    {"format", SB_CHOICE, FIELD(format), .choices = formats,
     .help = "The simulation code whose units and header are written."},
    {"files", SB_INTEGER, FIELD(files), "F", .least = 1, .most = SB_MOST_SNAPSHOT_FILES,
     .fallback = "1",
     .help = "With --format gadget: divide the particles among F files, named OUT.0.hdf5, "
             "OUT.1.hdf5 and so on."},
    SB_UNIVERSE_OPTIONS(FIELD(linear), FIELD(given)),
    {"w0", SB_REAL, FIELD(w0), "W", .low = -3, .high = 0, .fallback = "-1",
     .help = "The dark energy's equation of state is w0 + wa (1 - a)."},
    {"wa", SB_REAL, FIELD(wa), "W", .low = -5, .high = 2, .fallback = "0",
     .help = "How that equation of state changes with time."},
    SB_MODE_OPTIONS(FIELD(linear), FIELD(given)),
    SB_DISTRIBUTION_OPTIONS(FIELD(distribution)),
    {0},
};

void sb_check_particles_options(const struct sb_step *step)
{
    const struct sb_particles_options *opt = step->options;
    sb_check_linear_options(step, &opt->given, &opt->linear);
    if (opt->dim % 2 != 0)
        sb_refuse(
            "--dim %" PRId64
            ": must be even, since aliasing is removed on a grid with 3N/2 cells along each side",
            opt->dim);
    if (opt->w0 + opt->wa > SB_HIGHEST_EARLY_W)
        sb_refuse("--w0 %g and --wa %g: their sum must be at most %g, so that matter dominates the "
                  "early universe",
                  opt->w0, opt->wa, SB_HIGHEST_EARLY_W);
    if (opt->files > 1 && opt->format != SB_FOR_GADGET)
        sb_refuse("--files: SWIFT reads only one file; leave it out, or give --format gadget");
}

/* Gadget-4 reads a file's particles with counters of type int. */
static void require_enough_files(const struct sb_step *step)
{
    const struct sb_particles_options *opt = step->options;
    int64_t needed = sb_ceil_div(opt->dim * opt->dim * opt->dim, INT32_MAX);
    if (opt->format != SB_FOR_GADGET || step->common.temporary || opt->files >= needed)
        return;
    if (needed > SB_MOST_SNAPSHOT_FILES)
        sb_refuse(
            "--format gadget: Gadget-4 cannot read a file of 2^31 particles or more, so %" PRId64
            "^3 particles need %" PRId64
            " files, and the limit is %d; lower --dim, or give --format swift",
            opt->dim, needed, SB_MOST_SNAPSHOT_FILES);
    sb_refuse("--files %" PRId64
              ": Gadget-4 cannot read a file of 2^31 particles or more; for %" PRId64
              "^3 particles, give --files %" PRId64 " or more",
              opt->files, opt->dim, needed);
}

static void check(const struct sb_step *step)
{
    const struct sb_particles_options *opt = step->options;
    sb_check_box_step(step, &opt->distribution);
    if (!opt->given.density && !(opt->dim && opt->linear.box_len > 0))
        sb_refuse("%s: needs --dim and --box-len, or --density", step->origin);
    sb_check_particles_options(step);
    require_enough_files(step);
    if (sb_names_store(step->common.output) && !step->common.temporary)
        sb_refuse("%s: N-body codes read HDF5; end the name in .hdf5", step->common.output);
}

static int64_t side_of_density(const struct sb_input *density, int64_t dim)
{
    const struct sb_shape *shape = sb_input_shape(density);
    int64_t side = shape->length[0];
    if (shape->axes != 3 || shape->length[1] != side || shape->length[2] != side || side % 2 != 0 ||
        side < 2 || side > LONGEST_SIDE)
        sb_refuse("%s: is %s, and particles need a cube with an even side of up to %d",
                  sb_input_name(density), sb_shape_text(shape).text, LONGEST_SIDE);
    if (dim && dim != side)
        sb_refuse("--dim: does not match %s, which is %s; leave it out", sb_input_name(density),
                  sb_shape_text(shape).text);
    return side;
}

struct sb_lpt *sb_plan_particles(struct sb_job *job, struct sb_particles_options *opt,
                                 int64_t repeats)
{
    struct sb_linear_density *linear = &opt->linear;
    sb_open_linear_density(job, &opt->given, linear);
    if (linear->input)
        opt->dim = side_of_density(linear->input, opt->dim);
    linear->cells[0] = linear->cells[1] = linear->cells[2] = opt->dim;
    sb_complete_linear_density(job, &opt->given, linear);
    return sb_plan_lpt(&job->resources, &job->owner, &job->report, job->boxes, linear,
                       (int)opt->lpt, &opt->distribution, repeats);
}

/* An output of perturb or deposit has a redshift, and is easily taken for a linear density. */
static void warn_of_arguments(struct sb_job *job, const struct sb_particles_options *opt)
{
    const struct sb_input *density = opt->linear.input;
    sb_warn_of_idle_linear_options(job, &opt->given, &opt->linear);
    if (job->step->common.temporary)
        sb_warn_of_idle(job, "files", "on a temporary output");
    if (density && sb_input_selected_real(density, "redshift") > 0)
        sb_warn(&job->report, "%s: is at redshift %g, but is taken as the linear density at z = 0",
                sb_input_name(density), sb_input_selected_real(density, "redshift"));
}

static void run(struct sb_job *job)
{
    struct sb_particles_options *opt = job->step->options;
    if (!job->step->common.temporary)
        job->resources.host_bytes_taken += (opt->files - 1) * OPEN_FILE_BYTES;
    struct sb_lpt *lpt = sb_plan_particles(job, opt, 0);
    require_enough_files(job->step); /* Again, since --density may have given --dim. */
    warn_of_arguments(job, opt);
    struct sb_snapshot_files snapshot;
    sb_begin_snapshot(job, opt, &snapshot);
    if (sb_is_dry_run(job))
        return;
    sb_load_lpt_density(lpt);
    sb_solve_lpt(lpt);
    sb_write_snapshot(job, &snapshot, lpt);
}

const struct sb_command sb_particles_command = {
    .name = "particles",
    .summary = "Makes the initial particles for a SWIFT or Gadget-4 simulation.",
    .usage = "--dim N --box-len L --redshift Z -o OUT.hdf5 [options]",
    .description =
        "Places dark-matter particles on a lattice, and displaces them by Lagrangian perturbation "
        "theory, without aliasing. Writes them to /PartType1, with the header that SWIFT or "
        "Gadget-4 expects. The same seed gives the same universe here and in ics.",
    .input_option = "density",
    .options = options,
    .options_bytes = sizeof(struct sb_particles_options),
    .check = check,
    .name_part = sb_name_snapshot_part,
    .run = run,
};
