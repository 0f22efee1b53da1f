/* splitbox power: the binned power spectrum of a real field. */
#include "src/commands/power.h"

#include "src/base/error.h"
#include "src/cli/command.h"
#include "src/commands/table.h"
#include "src/methods/fourier/power_output.h"
#include "src/run/array/boxes.h"

static const struct sb_option options[] = {
    {"box-len", SB_REAL, offsetof(struct sb_power_options, box_len), "L", .low = 1e-30,
     .high = 1e30,
     .help =
         "The length of the first axis. Default: what the input records, else one unit a cell."},
    SB_TRANSPORT_OPTION(offsetof(struct sb_power_options, transport)),
    {0},
};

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

static void run(struct sb_job *job)
{
    const struct sb_power_options *opt = job->step->options;
    struct sb_input *input = sb_open_input(job, 0);
    sb_require_real(job, input);
    struct sb_number number = {sb_elements[sb_input_element(input)].precision, false};
    struct sb_measurement measurement = {0};
    sb_plan_measurement(job, &measurement, sb_input_shape(input), number.precision,
                        sb_input_name(input), opt->transport);
    double cell = settle_cell(job->step, input);
    if (!sb_begin_power_output(job, &measurement, input, cell))
        return;
    sb_record_real(job, "box_len", opt->box_len);

    struct sb_box *box = sb_open_measured_box(job, &measurement);
    sb_read_box(job, box, input, number);
    sb_measure_shells(box, &measurement);
    sb_write_shells(job, &measurement, cell);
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
    .run = run,
};
