/* splitbox power: measures the binned spectra of a real field. */
#include "src/commands/power/power.h"

#include "src/base/error.h"
#include "src/cli/command.h"
#include "src/commands/power/fields.h"
#include "src/commands/power/output.h"
#include "src/commands/shared/box_options.h"
#include "src/commands/table.h"

#define FIELD(name) offsetof(struct sb_power_options, name)

static const struct sb_option options[] = {
    {"box-len", SB_REAL, FIELD(box_len), "L", .low = 1e-30, .high = 1e30,
     .help = "The length of the box along the field's first axis. Default: what the input records, "
             "or else a length of 1 for each cell."},
    {"cross", SB_ARRAY, FIELD(cross), "INPUT2",
     .help =
         "A second field on the same grid. Adds /cross, /power2 and /coherence. Default: none."},
    {"multipoles", SB_FLAG, FIELD(wanted.multipoles), .is_later_flag = true,
     .help = "Also write /multipoles, of order 0, 2 and 4. The last axis is the line of sight."},
    {"cylindrical", SB_FLAG, FIELD(wanted.cylindrical), .is_later_flag = true,
     .help = "Also write /cylindrical, the power binned by the wavenumbers perpendicular and "
             "parallel to the last axis."},
    {"correlation", SB_FLAG, FIELD(wanted.correlation), .is_later_flag = true,
     .help =
         "Also write the correlation function to /correlation, in shells that are one cell wide."},
    {"log-bins", SB_INTEGER, FIELD(wanted.log_bins), "N", .least = 1, .most = 100000,
     .help = "Use N bins of equal width in log k. Default: bins as wide as the fundamental "
             "wavenumber."},
    {"subtract-shot-noise", SB_FLAG, FIELD(subtract_shot_noise), .is_later_flag = true,
     .help = "Subtract the shot noise from each field's own power. The value comes from the "
             "attribute shot_noise, which deposit writes."},
    {"dims", SB_INTEGER, FIELD(dims), "D", .least = 1, .most = SB_MAX_DIMS, .is_set_in_file = true,
     .help = "Treat the last D axes as one field, and measure each field separately. Default: all "
             "axes, of which there must be 2 or 3."},
    SB_DISTRIBUTION_OPTIONS(FIELD(distribution)),
    {0},
};

struct sb_problem sb_describe_power(const struct sb_power_options *opt,
                                    const struct sb_shape *shape, enum sb_precision precision,
                                    const char *name)
{
    int64_t dims = opt->dims;
    if (!dims && shape->axes != 2 && shape->axes != 3)
        sb_refuse("%s: is %s, and power needs a 2-D or 3-D field; --select can take one from a "
                  "stack, and --dims measures signals or a batch",
                  name, sb_shape_text(shape).text);
    struct sb_problem problem = sb_problem_for(shape, &dims, name);
    problem.precision = precision;
    problem.real = problem.forward = problem.keeps_axes = true;
    sb_require_grid(&problem, name);
    if (sb_product(problem.length, problem.dims) < 2)
        sb_refuse("%s: %s a single cell, which has no spectrum", name,
                  problem.items > 1 ? "each of its fields is" : "is");
    if (dims < 3 && (opt->wanted.multipoles || opt->wanted.cylindrical))
        sb_refuse("--%s: needs a 3-D field, and %s is measured in %d-D",
                  opt->wanted.multipoles ? "multipoles" : "cylindrical", name, problem.dims);
    return problem;
}

static void check(const struct sb_step *step)
{
    sb_check_box_step(step, &((const struct sb_power_options *)step->options)->distribution);
}

static void run(struct sb_job *job)
{
    struct sb_power_options *opt = job->step->options;
    opt->wanted.cross = opt->cross != NULL;
    struct sb_power_fields fields = sb_open_power_fields(job, opt);
    struct sb_measurement measurement;
    sb_plan_measurement(job->resources.device, job->boxes, &measurement, &fields.problem,
                        opt->wanted, &opt->distribution);
    sb_begin_power_output(job, &fields, &measurement);
    if (sb_is_dry_run(job))
        return;

    sb_open_measurement(&job->owner, job->boxes, &measurement);
    while (sb_next_measured_round(&measurement)) {
        for (int i = 0; i < fields.count; i++)
            sb_read_box(&job->report, measurement.boxes[i], fields.inputs[i],
                        (struct sb_number){fields.problem.precision, false});
        sb_measure_round(&measurement);
        sb_write_power_round(job, &fields, &measurement);
    }
}

const struct sb_command sb_power_command = {
    .name = "power",
    .summary = "Measures power spectra, cross spectra and correlation functions.",
    .usage = "INPUT -o OUT.h5 [options]",
    .description = "Measures the power spectrum of a real field, whose cells must have equal "
                   "sides. The Fourier modes are binned in shells of |k|, each as wide as the "
                   "fundamental wavenumber of the box. For each shell, it writes the mean power to "
                   "/power, the mean wavenumber to /k, and the number of modes to /modes.",
    .inputs = 1,
    .reads_snapshots = true, /* It recognises them only to refuse them. */
    .options = options,
    .options_bytes = sizeof(struct sb_power_options),
    .check = check,
    .run = run,
};
