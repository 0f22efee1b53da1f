/* The fields are products of one vector for each axis, and so are their spectra and their
 * correlation functions. The host sums those in bins, one mode after the other. */
#include <complex.h>
#include <math.h>
#include <stdlib.h>

#include "src/base/allocation.h"
#include "src/base/error.h"
#include "src/base/host.h"
#include "src/base/world.h"
#include "src/bench/separable.h"
#include "src/bench/table.h"
#include "src/commands/power/power.h"

/* A half rounds up, even if rounding has made it slightly less. */
static const double JUST_OVER_ONE = 1 + 1e-14;

struct known {
    const struct sb_measurement *measurement;
    struct sb_separable fields[2], spectra[2];
    double complex *correlations[SB_MAX_DIMS]; /* Of the first field's vectors. */
};

/* The sums of an item of weight 1. */
struct sums {
    int64_t rows[SB_MEASURED_TABLES], bins[SB_MEASURED_TABLES], count;
    double *tables[SB_MEASURED_TABLES]; /* In one allocation, of `count` values. */
};

static struct sums new_sums(const struct sb_measurement *measurement)
{
    struct sb_wanted_spectra wanted = measurement->wanted;
    int64_t shells = measurement->shells;
    struct sums sums = {
        {wanted.cross        ? SB_QUANTITIES
         : wanted.multipoles ? SB_MULTIPOLE_QUANTITIES
                             : SB_PLAIN_QUANTITIES,
         wanted.cylindrical ? shells + 1 : 0, wanted.correlation ? SB_PLAIN_QUANTITIES : 0},
        {measurement->bins, shells + 1, shells},
    };
    for (int i = 0; i < SB_MEASURED_TABLES; i++)
        sums.count += sums.rows[i] * sums.bins[i];
    sums.tables[0] = sb_allocate(sums.count * (int64_t)sizeof(double));
    for (int i = 1; i < SB_MEASURED_TABLES; i++)
        sums.tables[i] = sums.tables[i - 1] + sums.rows[i - 1] * sums.bins[i - 1];
    return sums;
}

static void add_terms(struct sums *sums, enum sb_measured_table table, int64_t bin, double copies,
                      const double terms[SB_QUANTITIES])
{
    for (int i = 0; i < SB_QUANTITIES && i < sums->rows[table]; i++)
        sums->tables[table][i * sums->bins[table] + bin] += copies * terms[i];
}

static int64_t rounded(double square)
{
    return (int64_t)(sqrt(square) * JUST_OVER_ONE + 0.5);
}

static double squared_distance(const struct known *known, int axis, int64_t i)
{
    double distance = (double)sb_min(i, known->fields->length[axis] - i);
    return distance * distance;
}

static double squared_wave(const struct known *known, int axis, int64_t i)
{
    int64_t length = known->fields->length[axis];
    double k = (double)(sb_min(i, length - i) * known->measurement->longest) / (double)length;
    return k * k;
}

static double complex factor_of(const struct sb_separable *array, int axis, int64_t i)
{
    return array->factors[axis][i][0] + I * array->factors[axis][i][1];
}

static double real_product(double complex a, double complex b)
{
    return creal(a) * creal(b) + cimag(a) * cimag(b);
}

/* Adds one row of the half spectrum, and the conjugates that it stands for. */
static void add_modes(const struct known *known, int64_t x, int64_t y, struct sums *sums)
{
    const struct sb_separable *spectra = known->spectra;
    int64_t shells = known->measurement->shells, log_bins = known->measurement->wanted.log_bins;
    double across = squared_wave(known, 0, x) + squared_wave(known, 1, y);
    double complex rows[] = {factor_of(spectra, 0, x) * factor_of(spectra, 1, y),
                             factor_of(spectra + 1, 0, x) * factor_of(spectra + 1, 1, y)};
    for (int64_t z = 0, ring = rounded(across); z < spectra->length[2] && ring <= shells; z++) {
        double complex first = rows[0] * factor_of(spectra, 2, z),
                       second = rows[1] * factor_of(spectra + 1, 2, z);
        double along = squared_wave(known, 2, z), power = real_product(first, first);
        double copies = z == 0 || 2 * z == known->fields->length[2] ? 1 : 2;
        if (ring < sums->rows[SB_CYLINDER] && rounded(along) <= shells)
            sums->tables[SB_CYLINDER][ring * (shells + 1) + rounded(along)] += copies * power;
        int64_t bin = rounded(across + along) - 1;
        if (bin < 0 || bin >= shells)
            continue;
        double k = sqrt(across + along), mu2 = along / (across + along);
        if (log_bins)
            bin = (int64_t)(log(2 * k) / log(2 * (double)shells + 1) * (double)log_bins *
                            JUST_OVER_ONE);
        add_terms(sums, SB_SHELLS, bin, copies,
                  (double[]){power, k, 1, power * (3 * mu2 - 1) / 2,
                             power * (35 * mu2 * mu2 - 30 * mu2 + 3) / 8,
                             real_product(second, second), real_product(first, second)});
    }
}

static void add_separations(const struct known *known, int64_t x, int64_t y, struct sums *sums)
{
    double across = squared_distance(known, 0, x) + squared_distance(known, 1, y);
    double row = creal(known->correlations[0][x]) * creal(known->correlations[1][y]);
    for (int64_t z = 0; z < known->fields->length[2]; z++) {
        double square = across + squared_distance(known, 2, z);
        int64_t bin = rounded(square) - 1;
        if (bin >= 0 && bin < known->measurement->shells)
            add_terms(
                sums, SB_SEPARATIONS, bin, 1,
                (double[SB_QUANTITIES]){row * creal(known->correlations[2][z]), sqrt(square), 1});
    }
}

/* Collective. Its first table is to be freed. */
static struct sums expected_sums(const struct known *known)
{
    const int64_t *length = known->fields->length;
    struct sb_range rows = sb_share(length[0] * length[1], sb_world()->rank, sb_world()->ranks);
    struct sums sums = new_sums(known->measurement);
#pragma omp parallel
    {
        struct sums own = new_sums(known->measurement);
#pragma omp for schedule(dynamic, 64)
        for (int64_t row = rows.first; row < rows.first + rows.count; row++) {
            add_modes(known, row / length[1], row % length[1], &own);
            if (known->measurement->wanted.correlation)
                add_separations(known, row / length[1], row % length[1], &own);
        }
#pragma omp critical
        for (int64_t i = 0; i < sums.count; i++)
            sums.tables[0][i] += own.tables[0][i];
        free(own.tables[0]);
    }
    sb_sum_reals_over_all(sums.tables[0], sums.count);
    return sums;
}

static double total_of(const double *values, int64_t count)
{
    double total = 0;
    for (int64_t i = 0; i < count; i++)
        total += values[i];
    return total;
}

static double worse(double worst, double wrong, double scale)
{
    double error = wrong == 0 ? 0 : fabs(wrong) / scale;
    return isnan(error) ? INFINITY : fmax(worst, error);
}

/* What the error of a sum is relative to. The rounding of a transform is relative to the mean
 * power of a mode, which `typical` gives for either field. */
static double scale_of(const struct sums *right, enum sb_measured_table table, int64_t row,
                       int64_t bin, const double typical[2])
{
    const double *sums = right->tables[table] + bin;
    int64_t bins = right->bins[table];
    if (row == SB_SUM_K || row == SB_SUM_MODES)
        return sums[row * bins];
    double modes = sums[SB_SUM_MODES * bins], first = fmax(fabs(sums[0]), modes * typical[0]);
    if (row < SB_SUM_SECOND_POWER)
        return first;
    double second = fmax(sums[SB_SUM_SECOND_POWER * bins], modes * typical[1]);
    return row == SB_SUM_SECOND_POWER ? second : sqrt(first * second);
}

/* A bin counts as at least 16 modes, since a single one may be rounded far worse than the mean. */
static double cylinder_modes(const struct sb_measurement *measurement, int64_t row, int64_t bin)
{
    return fmax(16, measurement->across[row].count * measurement->along[bin].count);
}

/* That of the worst bin of a table, for an item of the round. */
static double table_error(const struct known *known, const struct sums *right,
                          enum sb_measured_table table, int64_t item)
{
    const struct sb_measurement *measurement = known->measurement;
    double weight = sb_separable_weight(sb_box_items(measurement->boxes[0]).first + item);
    const double *shells = right->tables[SB_SHELLS];
    int64_t bins = measurement->bins;
    double modes = total_of(shells + SB_SUM_MODES * bins, bins), worst = 0;
    double typical[2] = {total_of(shells, bins) / modes};
    if (measurement->wanted.cross)
        typical[1] = total_of(shells + SB_SUM_SECOND_POWER * bins, bins) / modes;
    /* The correlation of noise is smaller than its variance by the root of the number of cells.
     * But near the origin, its rounding is relative to the variance itself. */
    double cells = (double)sb_product(known->fields->length, SB_MAX_DIMS);
    double variance = table == SB_SEPARATIONS ? typical[0] / cells : 0;
    if (table == SB_SEPARATIONS)
        typical[0] = variance / sqrt(cells);

    for (int64_t row = 0; row < right->rows[table]; row++) {
        const double *found = sb_measured_sums(measurement, table, item, row);
        bool is_of_grid = table != SB_CYLINDER && (row == SB_SUM_K || row == SB_SUM_MODES);
        for (int64_t bin = 0; bin < right->bins[table]; bin++) {
            double sum = right->tables[table][row * right->bins[table] + bin];
            double scale = table == SB_CYLINDER
                               ? fmax(sum, typical[0] * cylinder_modes(measurement, row, bin))
                               : scale_of(right, table, row, bin, typical);
            scale += is_of_grid ? 0 : variance;
            worst = worse(worst, found[bin] / (is_of_grid ? 1 : weight * weight) - sum, scale);
        }
    }
    return worst;
}

static void check_sums(struct sb_bench *bench, const struct known *known)
{
    static const char *const names[] = {"the power", "the cylindrical power",
                                        "the correlation function"};
    struct sums right = expected_sums(known);
    double errors[SB_MEASURED_TABLES] = {0};
    for (enum sb_measured_table table = 0; table < SB_MEASURED_TABLES; table++) {
        for (int64_t item = 0; item < sb_box_items(known->measurement->boxes[0]).count; item++)
            errors[table] = fmax(errors[table], table_error(known, &right, table, item));
    }
    free(right.tables[0]);
    for (enum sb_measured_table table = 0; table < SB_MEASURED_TABLES; table++)
        sb_bench_accept(bench, sb_most_of_all(errors[table]), SB_SINGLE, names[table]);
}

static struct known make_known(const struct sb_measurement *measurement)
{
    struct known known = {measurement};
    for (int i = 0; i < 2; i++)
        sb_separable_create(&measurement->problem, 1 + i, &known.fields[i], &known.spectra[i]);
    for (int axis = 0; axis < SB_MAX_DIMS; axis++) {
        int64_t length = known.fields->length[axis];
        double complex *vector = sb_allocate(length * (int64_t)sizeof *vector);
        for (int64_t i = 0; i < length; i++)
            vector[i] = pow(cabs(factor_of(known.spectra, axis, i)) / (double)length, 2);
        struct sb_fft_spec spec = {SB_DOUBLE,          SB_INVERSE, .dims = 1,
                                   .length = {length}, .count = 1, .stride = 1};
        sb_cpu_transform(&spec, vector);
        known.correlations[axis] = vector;
    }
    return known;
}

static void destroy_known(struct known *known)
{
    for (int i = 0; i < 2; i++) {
        sb_separable_destroy(&known->fields[i]);
        sb_separable_destroy(&known->spectra[i]);
    }
    for (int axis = 0; axis < SB_MAX_DIMS; axis++)
        free(known->correlations[axis]);
}

void sb_time_power(struct sb_job *job, struct sb_bench *bench)
{
    struct sb_power_options *opt = job->step->options;
    if (opt->subtract_shot_noise)
        sb_refuse("--subtract-shot-noise: the fields of a benchmark have none; leave it out");
    opt->wanted.cross = bench->cross;
    struct sb_problem problem =
        sb_describe_power(opt, sb_bench_shape(job, bench, 1024), SB_SINGLE, "--shape");
    if (problem.items > 1)
        problem.repeats = bench->repeat;
    struct sb_measurement measurement;
    sb_plan_measurement(job->resources.device, job->boxes, &measurement, &problem, opt->wanted,
                        &opt->distribution);
    sb_bench_require_one_round(&measurement.plan);
    sb_open_measurement(&job->owner, job->boxes, &measurement);
    sb_next_measured_round(&measurement);

    struct known known = make_known(&measurement);
    while (sb_bench_next(bench)) {
        for (int i = 0; i <= bench->cross; i++) {
            if (bench->is_last)
                sb_separable_load(&known.fields[i], measurement.boxes[i]);
            else
                sb_load_first_draw(&problem, measurement.boxes[i]);
        }
        if (bench->is_last)
            sb_bench_file(job, bench, measurement.boxes[0], &bench->shape, known.fields->number);
        sb_bench_start(job, bench);
        sb_measure_round(&measurement);
        sb_bench_stop(job, bench);
    }
    check_sums(bench, &known);
    destroy_known(&known);
}
