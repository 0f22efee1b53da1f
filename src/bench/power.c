#include <math.h>
#include <stdlib.h>

#include "src/base/error.h"
#include "src/base/world.h"
#include "src/bench/separable.h"
#include "src/bench/table.h"
#include "src/commands/power.h"
#include "src/methods/fourier/measurement.h"

/* A half rounds up, even if rounding has made it slightly less. */
static const double JUST_OVER_ONE = 1 + 1e-14;

static double squared_wave(const struct sb_separable *field, int64_t longest, int axis, int64_t i)
{
    int64_t length = field->length[axis];
    double k = (double)(sb_min(i, length - i) * longest) / (double)length;
    return k * k;
}

static double squared_factor(const struct sb_separable *spectrum, int axis, int64_t i)
{
    const double *factor = spectrum->factors[axis][i];
    return factor[0] * factor[0] + factor[1] * factor[1];
}

/* Adds one row of the half spectrum, and the conjugates that it stands for. */
static void add_row(const struct sb_measurement *measurement, const struct sb_separable *field,
                    const struct sb_separable *spectrum, int64_t row, struct sb_shell *sums)
{
    int64_t x = row / field->length[1], y = row % field->length[1], longest = measurement->longest;
    double across = squared_wave(field, longest, 0, x) + squared_wave(field, longest, 1, y);
    double power = pow(sb_separable_weight(0), 2) * squared_factor(spectrum, 0, x) *
                   squared_factor(spectrum, 1, y);
    for (int64_t z = 0; z < spectrum->length[2]; z++) {
        double k = sqrt(across + squared_wave(field, longest, 2, z));
        double copies = z == 0 || 2 * z == field->length[2] ? 1 : 2;
        int64_t shell = (int64_t)(k * JUST_OVER_ONE + 0.5) - 1;
        if (shell < 0 || shell >= measurement->shells)
            continue;
        sums[shell].power += copies * power * squared_factor(spectrum, 2, z);
        sums[shell].k += copies * k;
        sums[shell].modes += copies;
    }
}

/* Collective. To be freed. */
static struct sb_shell *expected_shells(const struct sb_measurement *measurement,
                                        const struct sb_separable *field,
                                        const struct sb_separable *spectrum)
{
    int64_t shells = measurement->shells, bytes = shells * (int64_t)sizeof(struct sb_shell);
    struct sb_range rows =
        sb_share(field->length[0] * field->length[1], sb_world()->rank, sb_world()->ranks);
    struct sb_shell *sums = sb_allocate(bytes);
#pragma omp parallel
    {
        struct sb_shell *own = sb_allocate(bytes);
#pragma omp for
        for (int64_t row = rows.first; row < rows.first + rows.count; row++)
            add_row(measurement, field, spectrum, row, own);
#pragma omp critical
        for (int64_t j = 0; j < shells; j++)
            sums[j] = (struct sb_shell){sums[j].power + own[j].power, sums[j].k + own[j].k,
                                        sums[j].modes + own[j].modes};
        free(own);
    }
    MPI_Allreduce(MPI_IN_PLACE, sums, (int)(3 * shells), MPI_DOUBLE, MPI_SUM, sb_world()->all);
    return sums;
}

/* That of the worst shell. The rounding of a transform is relative to the mean power of a mode. */
static double shells_error(const struct sb_shell *found, const struct sb_shell *right,
                           int64_t shells)
{
    double power = 0, modes = 0, worst = 0;
    for (int64_t j = 0; j < shells; j++) {
        power += right[j].power;
        modes += right[j].modes;
    }
    for (int64_t j = 0; j < shells; j++) {
        double scale = fmax(right[j].power, right[j].modes * power / modes);
        double error = fabs(found[j].power - right[j].power) / scale +
                       fabs(found[j].k / right[j].k - 1) +
                       fabs(found[j].modes / right[j].modes - 1);
        worst = isnan(error) ? INFINITY : fmax(worst, error);
    }
    return worst;
}

/* Checks every shell against the sums over a known spectrum. */
static void run_power_trials(struct sb_job *job, struct sb_bench *bench,
                             const struct sb_distribution *distribution)
{
    struct sb_measurement measurement = {0};
    struct sb_problem problem =
        sb_describe_power(sb_bench_shape(job, bench, 1024), SB_SINGLE, "--shape");
    sb_plan_measurement(job->resources.device, job->boxes, &measurement, &problem, distribution);
    struct sb_box *box = sb_open_measured_box(&job->owner, job->boxes, &measurement);
    struct sb_separable field, spectrum;
    sb_separable_create(&measurement.problem, 1, &field, &spectrum);
    while (sb_bench_next(bench)) {
        if (bench->is_last) {
            sb_separable_load(&field, box);
            sb_bench_file(job, bench, box, &bench->shape, field.number);
        } else {
            sb_load_first_draw(&measurement.problem, box);
        }
        sb_bench_start(job, bench);
        sb_measure_shells(box, &measurement);
        sb_bench_stop(job, bench);
    }
    struct sb_shell *right = expected_shells(&measurement, &field, &spectrum);
    double error = shells_error(measurement.sums, right, measurement.shells);
    free(right);
    sb_separable_destroy(&field);
    sb_separable_destroy(&spectrum);
    sb_bench_accept(bench, error, SB_SINGLE, "the power");
}

void sb_time_power(struct sb_job *job, struct sb_bench *bench)
{
    const struct sb_power_options *opt = job->step->options;
    run_power_trials(job, bench, &opt->distribution);
}
