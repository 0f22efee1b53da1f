#include "src/methods/fourier/power_output.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "src/base/error.h"
#include "src/base/host.h"
#include "src/base/world.h"
#include "src/io/array_file.h"
#include "src/methods/cosmology/power_table.h"

enum { POWER, K, MODES, INPUT_POWER, DATASETS };

/* Gives the job a string on the heap, or NULL. */
static const char *keep(struct sb_job *job, char *text)
{
    sb_job_own(job, text, free);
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

bool sb_begin_power_output(struct sb_job *job, const struct sb_measurement *measurement,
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
    if (!sb_begin_output(job, datasets, input_power ? DATASETS : INPUT_POWER))
        return false;
    if (length)
        sb_output_set_text(job->output, "/", "length_unit", length);
    if (input_power)
        sb_write_whole(job, INPUT_POWER,
                       sb_read_whole(job, input_power, (struct sb_number){SB_DOUBLE}));
    return true;
}

void sb_write_shells(struct sb_job *job, const struct sb_measurement *measurement, double cell)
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
    }
    sb_require_no_overflow(job, (struct sb_number){SB_DOUBLE, false}, power, shells);
    sb_write_whole(job, POWER, power);
    sb_write_whole(job, K, k);
    sb_write_whole(job, MODES, modes);
}
