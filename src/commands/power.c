/* splitbox power: the binned power spectrum of a real field. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "kernels/cpu/cpu.h"
#include "kernels/shells/shells.h"
#include "mpi/world.h"
#include "src/bench/separable.h"
#include "src/commands/command.h"
#include "src/cosmology/power_table.h"
#include "src/io/array_file.h"
#include "src/job/boxes.h"

struct options {
    double box_len;
    enum sb_transport transport;
};

static const struct sb_option options[] = {
    {"box-len", SB_REAL, offsetof(struct options, box_len), "L", .low = 1e-30, .high = 1e30,
     .help =
         "The length of the first axis. Default: what the input records, else one unit a cell."},
    SB_TRANSPORT_OPTION(offsetof(struct options, transport)),
    {0},
};

enum { POWER, K, MODES, INPUT_POWER, DATASETS };

struct measurement {
    struct sb_problem problem;
    int64_t longest, shells;
    int copies; /* The most that either device keeps. */
    struct sb_plan plan;
    struct sb_shell *partial, *sums; /* Beside the slab, and on the host. */
};

static int64_t copies_bytes(const struct measurement *measurement)
{
    return measurement->copies * measurement->shells * (int64_t)sizeof(struct sb_shell);
}

static struct sb_extra extra_memory(const void *context, const struct sb_layout *layouts, int ranks)
{
    (void)layouts;
    (void)ranks;
    return (struct sb_extra){copies_bytes(context), 2 * copies_bytes(context)};
}

static void plan(struct sb_job *job, struct measurement *measurement, const struct sb_shape *shape,
                 enum sb_precision precision, const char *name)
{
    if (shape->axes != 2 && shape->axes != 3)
        sb_refuse(
            "%s: is %s, and power needs a 2-D or 3-D field; --select can take one from a stack",
            name, sb_shape_text(shape).text);
    int64_t dims = shape->axes;
    struct sb_problem *problem = &measurement->problem;
    *problem = sb_problem_for(shape, &dims, name);
    problem->precision = precision;
    problem->real = problem->forward = problem->keeps_axes = true;
    sb_require_grid(problem, name);

    for (int axis = 0; axis < shape->axes; axis++)
        measurement->longest = sb_max(measurement->longest, shape->length[axis]);
    measurement->shells = measurement->longest / 2;
    if (measurement->shells == 0)
        sb_refuse("%s: is a single cell, which has no spectrum", name);
    measurement->copies =
        (int)sb_max(sb_shell_copies(job->resources.device), sb_shell_copies(&sb_cpu));
    const struct options *opt = job->step->options;
    measurement->plan = sb_plan_boxes(
        job, &(struct sb_demand){1, {*problem}, extra_memory, measurement}, opt->transport);
}

static struct sb_box *open_box(struct sb_job *job, struct measurement *measurement)
{
    struct sb_box *box = sb_open_box(job, &measurement->plan.layouts[0]);
    sb_box_next_round(box);
    measurement->partial = sb_job_allocate(job, sb_box_home(box), copies_bytes(measurement));
    measurement->sums = sb_job_allocate(job, &sb_cpu, copies_bytes(measurement));
    return box;
}

/* Leaves the sums of all ranks in the first `shells` of `sums`. */
static void measure(struct sb_box *box, const struct measurement *measurement)
{
    const struct sb_device *home = sb_box_home(box);
    struct sb_shell *sums = measurement->sums;
    int64_t shells = measurement->shells;
    sb_box_forward(box);
    home->clear(SB_COMPUTE, measurement->partial, copies_bytes(measurement));
    sb_sum_shells(home, measurement->problem.precision, sb_box_modes(box), measurement->partial,
                  shells);
    sb_copy_now(home, sums, measurement->partial, copies_bytes(measurement));

    for (int64_t i = shells; i < measurement->copies * shells; i++) {
        sums[i % shells].power += sums[i].power;
        sums[i % shells].k += sums[i].k;
        sums[i % shells].modes += sums[i].modes;
    }
    MPI_Allreduce(MPI_IN_PLACE, sums, (int)(3 * shells), MPI_DOUBLE, MPI_SUM, sb_world()->all);
}

static void write_shells(struct sb_job *job, const struct measurement *measurement, double cell)
{
    const struct sb_problem *problem = &measurement->problem;
    double cells = (double)sb_product(problem->length, problem->dims);
    double fundamental = 2 * M_PI / (cell * (double)measurement->longest);
    int64_t shells = measurement->shells, bytes = shells * (int64_t)sizeof(double);
    double *power = sb_job_allocate(job, &sb_cpu, bytes), *k = sb_job_allocate(job, &sb_cpu, bytes);
    int64_t *modes = sb_job_allocate(job, &sb_cpu, bytes);

    for (int64_t j = 0; j < shells; j++) {
        struct sb_shell sum = measurement->sums[j];
        power[j] = sum.power / sum.modes * pow(cell, problem->dims) / cells;
        k[j] = sum.k / sum.modes * fundamental;
        modes[j] = (int64_t)sum.modes;
        if (!isfinite(power[j]))
            sb_refuse("%s: the values are so large that the transform overflows; scale them down",
                      job->step->origin);
    }
    sb_write_whole(job, POWER, power);
    sb_write_whole(job, K, k);
    sb_write_whole(job, MODES, modes);
}

static double settle_cell(struct sb_step *step, const struct sb_input *input)
{
    struct options *opt = step->options;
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

/* The spectrum that ics drew a box from goes along with the measured one, to be compared with it.
 */
static struct sb_input *open_input_power(struct sb_job *job, const struct sb_input *field)
{
    struct sb_location location = sb_locate(sb_input_name(field));
    bool is_drawn = location.dataset && strcmp(location.dataset, "/hires_density") == 0 &&
                    sb_input_shape(field)->axes == 3 &&
                    sb_file_has_array(location.path, "input_power");
    char *name = sb_format("%s:/input_power", location.path);
    sb_job_own(job, name, free);
    free(location.path);
    free(location.dataset);
    return sb_true_on_all(is_drawn) ? sb_open_array(job, name, NULL) : NULL;
}

static void run(struct sb_job *job)
{
    const struct options *opt = job->step->options;
    struct sb_input *input = sb_open_input(job, 0);
    sb_require_real(job, input);
    struct sb_number number = {sb_elements[sb_input_element(input)].precision, false};
    struct measurement measurement = {0};
    plan(job, &measurement, sb_input_shape(input), number.precision, sb_input_name(input));
    double cell = settle_cell(job->step, input);
    bool as_recorded = fabs(cell / sb_input_cell_size(input) - 1) < 1e-9;
    struct sb_input *input_power =
        as_recorded && !job->step->common.select ? open_input_power(job, input) : NULL;

    struct sb_shape column = {1, {measurement.shells}};
    struct sb_dataset datasets[DATASETS] = {
        [POWER] = {"power", column, SB_FLOAT64},
        [K] = {"k", column, SB_FLOAT64},
        [MODES] = {"modes", column, SB_INT64},
    };
    if (cell == 1 && !as_recorded)
        datasets[K].units = "1/cell";
    if (as_recorded && sb_input_says(input, "length_unit", "Mpc")) {
        datasets[K].units = "1/Mpc";
        if (!sb_input_says(input, "units", NULL))
            datasets[POWER].units = measurement.problem.dims == 3 ? "Mpc^3" : "Mpc^2";
    }
    if (input_power)
        datasets[INPUT_POWER] = (struct sb_dataset){"input_power", *sb_input_shape(input_power),
                                                    SB_FLOAT64, SB_SPECTRUM_UNITS};
    if (!sb_begin_output(job, datasets, input_power ? DATASETS : INPUT_POWER))
        return;
    sb_record_real(job, "box_len", opt->box_len);
    if (input_power)
        sb_write_whole(job, INPUT_POWER,
                       sb_read_whole(job, input_power, (struct sb_number){SB_DOUBLE}));

    struct sb_box *box = open_box(job, &measurement);
    sb_read_box(job, box, input, number);
    measure(box, &measurement);
    write_shells(job, &measurement, cell);
}

/* On a field with random phases, whose modes all have one modulus. */
static void bench(struct sb_job *job, struct sb_bench *bench)
{
    struct measurement measurement = {0};
    plan(job, &measurement, sb_bench_shape(job, bench, 1024), SB_SINGLE, "--shape");
    struct sb_box *box = open_box(job, &measurement);
    struct sb_separable field, spectrum;
    sb_separable_create(&measurement.problem, &field, &spectrum);
    double modulus = sb_separable_whiten(&field, &spectrum), error = 0;

    sb_separable_load(&field, box);
    sb_bench_file(job, bench, box, &bench->shape, field.number);
    measure(box, &measurement);
    for (int64_t j = 0; j < measurement.shells; j++) {
        struct sb_shell sum = measurement.sums[j];
        error +=
            pow(sum.power / sum.modes / (modulus * modulus) - 1, 2) / (double)measurement.shells;
    }
    sb_bench_accept(bench, sqrt(error), SB_SINGLE, "the power");

    for (int64_t i = 0; i < bench->repeat; i++) {
        sb_separable_load(&field, box);
        sb_bench_start(job, bench);
        measure(box, &measurement);
        sb_bench_stop(job, bench, i, 1);
    }
    sb_separable_destroy(&field);
    sb_separable_destroy(&spectrum);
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
    .options_bytes = sizeof(struct options),
    .run = run,
    .bench = bench,
};
