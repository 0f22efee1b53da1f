/* splitbox power: the binned power spectrum of a real field. */
#include "src/commands/power.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "src/base/error.h"
#include "src/base/host.h"
#include "src/base/world.h"
#include "src/cli/command.h"
#include "src/commands/shared/box_options.h"
#include "src/commands/shared/universe.h"
#include "src/commands/table.h"
#include "src/io/array_file.h"
#include "src/methods/fourier/measurement.h"
#include "src/run/array/boxes.h"
#include "src/run/attributes.h"
#include "src/run/finite.h"
#include "src/run/inputs.h"
#include "src/run/outputs.h"
#include "src/run/voxel_options.h"
#include "src/run/writing.h"

static const struct sb_option options[] = {
    {"box-len", SB_REAL, offsetof(struct sb_power_options, box_len), "L", .low = 1e-30,
     .high = 1e30,
     .help =
         "The length of the first axis. Default: what the input records, else one unit a cell."},
    SB_DISTRIBUTION_OPTIONS(offsetof(struct sb_power_options, distribution)),
    {0},
};

struct sb_problem sb_describe_power(const struct sb_shape *shape, enum sb_precision precision,
                                    const char *name)
{
    if (shape->axes != 2 && shape->axes != 3)
        sb_refuse(
            "%s: is %s, and power needs a 2-D or 3-D field; --select can take one from a stack",
            name, sb_shape_text(shape).text);
    int64_t dims = shape->axes;
    struct sb_problem problem = sb_problem_for(shape, &dims, name);
    problem.precision = precision;
    problem.real = problem.forward = problem.keeps_axes = true;
    sb_require_grid(&problem, name);
    if (sb_shape_size(shape) < 2)
        sb_refuse("%s: is a single cell, which has no spectrum", name);
    return problem;
}

static double settle_cell(struct sb_step *step, const struct sb_input *input)
{
    struct sb_power_options *opt = step->options;
    double first_axis = (double)sb_input_shape(input)->length[0];
    if (opt->box_len > 0)
        return opt->box_len / first_axis;
    double cell = sb_input_cell_size(input);
    if (cell < 0)
        sb_refuse("--select: its steps differ from axis to axis, and power needs square cells");
    if (cell == 0 && sb_input_says(input, "box_len", NULL))
        sb_refuse("%s: its attribute box_len is not one positive number; give --box-len",
                  sb_input_name(input));
    cell = cell > 0 ? cell : 1;
    sb_settle_real(&step->settings, &opt->box_len, cell * first_axis);
    return cell;
}

enum { POWER, K, MODES, INPUT_POWER, DATASETS };

/* Gives the job a string on the heap, or NULL. */
static const char *keep(struct sb_job *job, char *text)
{
    sb_own(&job->owner, text, free);
    return text;
}

static void name_units(struct sb_job *job, struct sb_dataset *datasets,
                       const struct sb_input *field, const char *length)
{
    const char *value = keep(job, sb_input_attribute(field, "units"));
    int dims = sb_input_shape(field)->axes;
    datasets[K].units = keep(job, sb_format("1/%s", length));
    datasets[POWER].units = keep(job, value ? sb_format("(%s)^2 %s^%d", value, length, dims)
                                            : sb_format("%s^%d", length, dims));
}

/* The spectrum that ics drew a box from goes along with the measured one, for comparison. */
static struct sb_input *open_input_power(struct sb_job *job, const struct sb_input *field)
{
    struct sb_location location = sb_locate(sb_input_name(field));
    bool is_drawn = location.dataset && strcmp(location.dataset, "/hires_density") == 0 &&
                    sb_input_shape(field)->axes == 3 &&
                    sb_file_has_array(location.path, "input_power");
    const char *name = keep(job, sb_format("%s:/input_power", location.path));
    free(location.path);
    free(location.dataset);
    return sb_true_on_all(is_drawn) ? sb_open_array(job, name, NULL) : NULL;
}

/* Begins the output for a field with cells of side `cell`. */
static void begin_power_output(struct sb_job *job, const struct sb_measurement *measurement,
                               const struct sb_input *field, double cell)
{
    bool as_recorded = fabs(cell / sb_input_cell_size(field) - 1) < 1e-9;
    struct sb_input *input_power =
        as_recorded && !job->step->common.select ? open_input_power(job, field) : NULL;

    struct sb_shape column = {1, {measurement->shells}};
    struct sb_dataset datasets[DATASETS] = {
        [POWER] = {"power", column, SB_FLOAT64},
        [K] = {"k", column, SB_FLOAT64},
        [MODES] = {"modes", column, SB_INT64},
    };
    const char *length = as_recorded ? keep(job, sb_input_attribute(field, "length_unit")) : NULL;
    if (length || (cell == 1 && !as_recorded))
        name_units(job, datasets, field, length ? length : "cell");
    if (input_power)
        datasets[INPUT_POWER] = (struct sb_dataset){"input_power", *sb_input_shape(input_power),
                                                    SB_FLOAT64, SB_SPECTRUM_UNITS};
    sb_begin_output(job, datasets, input_power ? DATASETS : INPUT_POWER);
    if (length)
        sb_output_set_text(job->output, "/", "length_unit", length);
    if (input_power && !sb_is_dry_run(job))
        sb_write_whole(
            job->output, INPUT_POWER,
            sb_read_whole(&job->owner, &job->report, input_power, (struct sb_number){SB_DOUBLE}));
}

static void write_shells(struct sb_job *job, const struct sb_measurement *measurement, double cell)
{
    const struct sb_problem *problem = &measurement->problem;
    double cells = (double)sb_product(problem->length, problem->dims);
    double fundamental = 2 * M_PI / (cell * (double)measurement->longest);
    int64_t shells = measurement->shells, bytes = shells * (int64_t)sizeof(double);
    double *power = sb_own_memory(&job->owner, &sb_cpu, bytes),
           *k = sb_own_memory(&job->owner, &sb_cpu, bytes);
    int64_t *modes = sb_own_memory(&job->owner, &sb_cpu, bytes);

    for (int64_t j = 0; j < shells; j++) {
        struct sb_shell sum = measurement->sums[j];
        power[j] = sum.power / sum.modes * pow(cell, problem->dims) / cells;
        k[j] = sum.k / sum.modes * fundamental;
        modes[j] = (int64_t)sum.modes;
    }
    sb_require_no_overflow(&job->report, (struct sb_number){SB_DOUBLE, false}, power, shells);
    sb_write_whole(job->output, POWER, power);
    sb_write_whole(job->output, K, k);
    sb_write_whole(job->output, MODES, modes);
}

static void check(const struct sb_step *step)
{
    sb_check_box_step(step, &((const struct sb_power_options *)step->options)->distribution);
}

static void run(struct sb_job *job)
{
    const struct sb_power_options *opt = job->step->options;
    struct sb_input *input = sb_open_input(job, 0);
    sb_require_real(job, input);
    struct sb_number number = {sb_elements[sb_input_element(input)].precision, false};
    struct sb_measurement measurement = {0};
    struct sb_problem problem =
        sb_describe_power(sb_input_shape(input), number.precision, sb_input_name(input));
    sb_plan_measurement(job->resources.device, job->boxes, &measurement, &problem,
                        &opt->distribution);
    double cell = settle_cell(job->step, input);
    sb_warn_of_uneven_voxels(job, input, problem.dims, "each shell mixes different wavelengths");
    begin_power_output(job, &measurement, input, cell);
    sb_record_real(job, "box_len", opt->box_len);
    if (sb_is_dry_run(job))
        return;

    struct sb_box *box = sb_open_measured_box(&job->owner, job->boxes, &measurement);
    sb_read_box(&job->report, box, input, number);
    sb_measure_shells(box, &measurement);
    write_shells(job, &measurement, cell);
}

const struct sb_command sb_power_command = {
    .name = "power",
    .summary = "The binned power spectrum of a 2-D or 3-D field.",
    .usage = "INPUT -o OUT.h5 [options]",
    .description =
        "Bins the modes of a real field with square cells in shells one fundamental wide,\n"
        "and writes their mean /power, their mean /k and the number of /modes.\n",
    .inputs = 1,
    .options = options,
    .options_bytes = sizeof(struct sb_power_options),
    .check = check,
    .run = run,
};
