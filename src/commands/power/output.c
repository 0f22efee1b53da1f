#include "src/commands/power/output.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "src/base/allocation.h"
#include "src/base/host.h"
#include "src/base/world.h"
#include "src/commands/shared/universe.h"
#include "src/io/array_file.h"
#include "src/io/input_attributes.h"
#include "src/run/attributes.h"
#include "src/run/finite.h"
#include "src/run/inputs.h"
#include "src/run/outputs.h"
#include "src/run/writing.h"

enum dataset {
    POWER,
    K,
    MODES,
    CROSS,
    POWER2,
    COHERENCE,
    MULTIPOLES,
    CYLINDER_POWER,
    CYLINDER_MODES,
    K_PERP,
    K_PAR,
    XI,
    R,
    DATASETS,
};

enum { ORDERS = 3, VALUES_AT_ONCE = 4096 };

static bool is_wanted(struct sb_wanted_spectra wanted, enum dataset dataset)
{
    return dataset < CROSS         ? true
           : dataset < MULTIPOLES  ? wanted.cross
           : dataset == MULTIPOLES ? wanted.multipoles
           : dataset < XI          ? wanted.cylindrical
                                   : wanted.correlation;
}

/* The other datasets describe the bins, which are the same for all items of a batch. */
static bool is_for_each_item(enum dataset dataset)
{
    return dataset == POWER || (dataset >= CROSS && dataset <= CYLINDER_POWER) || dataset == XI;
}

/* For one item. */
static struct sb_dataset describe(const struct sb_measurement *measurement, enum dataset dataset)
{
    int64_t bins = measurement->bins, shells = measurement->shells, rings = shells + 1;
    return (struct sb_dataset[]){
        [POWER] = {"power", {1, {bins}}, SB_FLOAT64},
        [K] = {"k", {1, {bins}}, SB_FLOAT64},
        [MODES] = {"modes", {1, {bins}}, SB_INT64},
        [CROSS] = {"cross", {1, {bins}}, SB_FLOAT64},
        [POWER2] = {"power2", {1, {bins}}, SB_FLOAT64},
        [COHERENCE] = {"coherence", {1, {bins}}, SB_FLOAT64},
        [MULTIPOLES] = {"multipoles", {2, {bins, ORDERS}}, SB_FLOAT64},
        [CYLINDER_POWER] = {"cylindrical/power", {2, {rings, rings}}, SB_FLOAT64},
        [CYLINDER_MODES] = {"cylindrical/modes", {2, {rings, rings}}, SB_INT64},
        [K_PERP] = {"cylindrical/k_perp", {1, {rings}}, SB_FLOAT64},
        [K_PAR] = {"cylindrical/k_par", {1, {rings}}, SB_FLOAT64},
        [XI] = {"correlation/xi", {1, {shells}}, SB_FLOAT64},
        [R] = {"correlation/r", {1, {shells}}, SB_FLOAT64},
    }[dataset];
}

static struct sb_shape with_batch_axes(const struct sb_power_fields *fields, struct sb_shape item)
{
    struct sb_shape shape = *sb_input_shape(fields->inputs[0]);
    shape.axes -= fields->problem.dims;
    for (int axis = 0; axis < item.axes; axis++)
        shape.length[shape.axes++] = item.length[axis];
    return shape;
}

static double fundamental_of(const struct sb_power_fields *fields,
                             const struct sb_measurement *measurement)
{
    return 2 * M_PI / (fields->cell * (double)measurement->longest);
}

/* Gives the job a string on the heap, or NULL. */
static const char *keep(struct sb_job *job, char *text)
{
    sb_own(&job->owner, text, free);
    return text;
}

/* Those of the product of two fields and a volume. */
static const char *power_units(struct sb_job *job, const char *first, const char *second,
                               const char *length, int dims)
{
    if (first && second)
        return keep(job, strcmp(first, second) == 0
                             ? sb_format("(%s)^2 %s^%d", first, length, dims)
                             : sb_format("(%s) (%s) %s^%d", first, second, length, dims));
    if (first || second)
        return keep(job, sb_format("(%s) %s^%d", first ? first : second, length, dims));
    return keep(job, sb_format("%s^%d", length, dims));
}

/* `length` is NULL if its unit is not known. */
static void name_units(struct sb_job *job, const struct sb_power_fields *fields, const char *length,
                       const char *units[DATASETS])
{
    const char *first = keep(job, sb_input_attribute(fields->inputs[0], "units"));
    const char *second = keep(job, sb_input_attribute(fields->inputs[fields->count - 1], "units"));
    int dims = fields->problem.dims;
    units[XI] = first ? keep(job, sb_format("(%s)^2", first)) : NULL;
    if (!length)
        return;
    units[R] = length;
    if (strchr(length, '/'))
        length = keep(job, sb_format("(%s)", length));
    units[K] = units[K_PERP] = units[K_PAR] = keep(job, sb_format("1/%s", length));
    units[POWER] = units[MULTIPOLES] = units[CYLINDER_POWER] =
        power_units(job, first, first, length, dims);
    units[CROSS] = power_units(job, first, second, length, dims);
    units[POWER2] = power_units(job, second, second, length, dims);
}

/* The spectrum that ics drew a box from goes along with the measured one, for comparison. */
static struct sb_input *open_input_power(struct sb_job *job, const struct sb_power_fields *fields)
{
    const struct sb_input *field = fields->inputs[0];
    if (fields->length_source != field || job->step->common.select || fields->problem.dims != 3)
        return NULL;
    struct sb_location location = sb_locate(sb_input_name(field));
    bool is_drawn = location.dataset && strcmp(location.dataset, "/hires_density") == 0 &&
                    sb_input_shape(field)->axes == 3 &&
                    sb_file_has_array(location.path, "input_power");
    const char *name = keep(job, sb_format("%s:/input_power", location.path));
    free(location.path);
    free(location.dataset);
    return sb_true_on_all(is_drawn) ? sb_open_array(job, name, NULL) : NULL;
}

/* Every command passes on one redshift. A batch of boxes keeps its list of them. */
static void carry_redshifts(struct sb_job *job, const struct sb_power_fields *fields)
{
    double redshifts[SB_MOST_REALS];
    int count = sb_input_selected_reals(fields->inputs[0], "redshift", redshifts, SB_MOST_REALS);
    if (count > 1 && count == fields->problem.items && fields->problem.dims == 3)
        sb_output_set_numbers(job->output, "/", "redshift", SB_FLOAT64, redshifts, count);
}

void sb_begin_power_output(struct sb_job *job, const struct sb_power_fields *fields,
                           const struct sb_measurement *measurement)
{
    const struct sb_power_options *opt = job->step->options;
    const char *length = fields->length_source
                             ? keep(job, sb_input_attribute(fields->length_source, "length_unit"))
                             : NULL;
    const char *units[DATASETS] = {0};
    name_units(job, fields, fields->cell == 1 && !fields->length_source ? "cell" : length, units);

    struct sb_dataset datasets[DATASETS + 1];
    int count = 0;
    for (enum dataset dataset = 0; dataset < DATASETS; dataset++) {
        if (!is_wanted(measurement->wanted, dataset))
            continue;
        datasets[count] = describe(measurement, dataset);
        if (is_for_each_item(dataset))
            datasets[count].shape = with_batch_axes(fields, datasets[count].shape);
        datasets[count++].units = units[dataset];
    }
    struct sb_input *input_power = open_input_power(job, fields);
    if (input_power)
        datasets[count++] = (struct sb_dataset){"input_power", *sb_input_shape(input_power),
                                                SB_FLOAT64, SB_SPECTRUM_UNITS};
    sb_begin_output(job, datasets, count);

    sb_record_real(job, "box_len", opt->box_len);
    sb_record_real(job, "fundamental", fundamental_of(fields, measurement));
    if (length)
        sb_output_set_text(job->output, "/", "length_unit", length);
    for (int i = 0; i < fields->count; i++) {
        if (!isnan(fields->shot_noise[i]))
            sb_record_real(job, i == 0 ? "shot_noise" : "shot_noise2", fields->shot_noise[i]);
    }
    carry_redshifts(job, fields);
    if (sb_input_positive(fields->inputs[0], "redshift_space") > 0)
        sb_output_set_integer(job->output, "/", "redshift_space", 1);
    if (input_power && !sb_is_dry_run(job))
        sb_write_whole(
            job->output, count - 1,
            sb_read_whole(&job->owner, &job->report, input_power, (struct sb_number){SB_DOUBLE}));
}

/* What turns the sums of a round into the values of the datasets. */
struct means {
    struct sb_report *report;
    const struct sb_power_fields *fields;
    const struct sb_measurement *measurement;
    double fundamental, per_square;
};

/* The mean of an empty bin is NaN. Any other must be finite. */
static double mean(const struct means *means, double sum, double count, double factor)
{
    double value = count > 0 ? sum / count * factor : NAN;
    if (count > 0 && !isfinite(value))
        sb_require_no_overflow(means->report, (struct sb_number){SB_DOUBLE, false}, &value, 1);
    return value;
}

static double shell_mean(const struct means *means, enum sb_measured_table table, int64_t item,
                         enum sb_quantity quantity, int64_t bin, double factor)
{
    return mean(means, sb_measured_sums(means->measurement, table, item, quantity)[bin],
                sb_measured_sums(means->measurement, table, item, SB_SUM_MODES)[bin], factor);
}

static double shell_power(const struct means *means, int64_t item, enum sb_quantity quantity,
                          int64_t bin)
{
    const double *noise = means->fields->subtracted;
    return shell_mean(means, SB_SHELLS, item, quantity, bin, means->per_square) -
           (quantity == SB_SUM_POWER          ? noise[0]
            : quantity == SB_SUM_SECOND_POWER ? noise[1]
                                              : 0);
}

static double coherence(const struct means *means, int64_t item, int64_t bin)
{
    double first = shell_power(means, item, SB_SUM_POWER, bin),
           second = shell_power(means, item, SB_SUM_SECOND_POWER, bin);
    return first > 0 && second > 0
               ? shell_power(means, item, SB_SUM_CROSS_POWER, bin) / sqrt(first) / sqrt(second)
               : NAN;
}

/* Element `i` of an item's part of a dataset. */
static double value_of(const struct means *means, enum dataset dataset, int64_t item, int64_t i)
{
    static const enum sb_quantity orders[] = {SB_SUM_POWER, SB_SUM_QUADRUPOLE, SB_SUM_HEXADECAPOLE};
    const struct sb_measurement *measurement = means->measurement;
    int64_t rings = measurement->shells + 1;
    switch (dataset) {
    case POWER:
        return shell_power(means, item, SB_SUM_POWER, i);
    case K:
        return shell_mean(means, SB_SHELLS, item, SB_SUM_K, i, means->fundamental);
    case MODES:
        return sb_measured_sums(measurement, SB_SHELLS, item, SB_SUM_MODES)[i];
    case CROSS:
        return shell_power(means, item, SB_SUM_CROSS_POWER, i);
    case POWER2:
        return shell_power(means, item, SB_SUM_SECOND_POWER, i);
    case COHERENCE:
        return coherence(means, item, i);
    case MULTIPOLES:
        return (double)(4 * (i % ORDERS) + 1) *
               shell_power(means, item, orders[i % ORDERS], i / ORDERS);
    case CYLINDER_POWER:
        return mean(means, sb_measured_sums(measurement, SB_CYLINDER, item, 0)[i],
                    measurement->across[i / rings].count * measurement->along[i % rings].count,
                    means->per_square) -
               means->fields->subtracted[0];
    case CYLINDER_MODES:
        return measurement->across[i / rings].count * measurement->along[i % rings].count;
    case K_PERP:
        return mean(means, measurement->across[i].k, measurement->across[i].count,
                    means->fundamental);
    case K_PAR:
        return mean(means, measurement->along[i].k, measurement->along[i].count,
                    means->fundamental);
    case XI:
        return shell_mean(means, SB_SEPARATIONS, item, SB_SUM_POWER, i, 1);
    default:
        return shell_mean(means, SB_SEPARATIONS, item, SB_SUM_K, i, means->fields->cell);
    }
}

static void write_dataset(struct sb_output *output, int index, const struct means *means,
                          enum dataset dataset, struct sb_range items)
{
    struct sb_dataset one = describe(means->measurement, dataset);
    int64_t size = sb_shape_size(&one.shape), total = items.count * size;
    for (int64_t done = 0; done < total; done += VALUES_AT_ONCE) {
        union {
            double real;
            int64_t count;
        } values[VALUES_AT_ONCE];
        struct sb_range part = {items.first * size + done, sb_min(VALUES_AT_ONCE, total - done)};
        for (int64_t i = 0; i < part.count; i++) {
            double value = value_of(means, dataset, (done + i) / size, (done + i) % size);
            if (one.element == SB_INT64)
                values[i].count = (int64_t)value;
            else
                values[i].real = value;
        }
        sb_output_write(output, index, part, values);
    }
}

static void write_items(struct sb_job *job, const struct means *means, struct sb_range items)
{
    int index = 0;
    for (enum dataset dataset = 0; dataset < DATASETS; dataset++) {
        if (!is_wanted(means->measurement->wanted, dataset))
            continue;
        if (is_for_each_item(dataset))
            write_dataset(job->output, index, means, dataset, items);
        else if (items.first == 0)
            write_dataset(job->output, index, means, dataset, (struct sb_range){0, 1});
        index++;
    }
}

/* Whether a bin lies further below the noise that was subtracted than chance allows. */
static bool lacks_shot_noise(const struct means *means, struct sb_range items, int field)
{
    enum { DEVIATIONS = 5 };
    double noise = means->fields->subtracted[field];
    bool lacks = false;
    for (int64_t item = 0; noise > 0 && item < items.count; item++) {
        for (int64_t bin = 0; bin < means->measurement->bins; bin++) {
            double modes = value_of(means, MODES, item, bin);
            lacks |= value_of(means, field == 0 ? POWER : POWER2, item, bin) <
                     -DEVIATIONS * noise * sqrt(2 / modes);
        }
    }
    return lacks;
}

void sb_write_power_round(struct sb_job *job, const struct sb_power_fields *fields,
                          const struct sb_measurement *measurement)
{
    const struct sb_problem *problem = &fields->problem;
    struct sb_range items = sb_box_items(measurement->boxes[0]);
    bool is_shared = measurement->plan.layouts[0].fft.request.split;
    struct means means = {
        &job->report,
        fields,
        measurement,
        fundamental_of(fields, measurement),
        pow(fields->cell, problem->dims) / (double)sb_product(problem->length, problem->dims),
    };
    double start = sb_now();
    bool writes = items.count > 0 && (!is_shared || job->world->rank == 0);
    if (writes)
        write_items(job, &means, items);
    sb_agree();
    for (int i = 0; i < fields->count; i++) {
        if (!sb_true_on_all(!writes || !lacks_shot_noise(&means, items, i)))
            sb_warn(&job->report,
                    "--subtract-shot-noise: leaves %s with a power far below 0; particles that "
                    "began on a lattice have less shot noise, and so has a grid without "
                    "--deconvolve",
                    sb_input_name(fields->inputs[i]));
    }
    job->report.seconds[SB_WRITING] += sb_now() - start;
}
