#include "src/methods/fourier/measurement.h"

#include <float.h>
#include <stdlib.h>

#include "kernels/fourier/shells.h"
#include "src/base/allocation.h"
#include "src/base/host.h"
#include "src/base/world.h"

/* The plain power of a single image or volume is summed within the last pass of its transform. */
static bool is_fused(const struct sb_measurement *measurement, const struct sb_layout *layout)
{
    struct sb_wanted_spectra wanted = measurement->wanted;
    return !(wanted.cross || wanted.multipoles || wanted.cylindrical || wanted.correlation ||
             wanted.log_bins) &&
           layout->item.dims > 1 && layout->fft.request.batch <= 1;
}

static struct sb_sum_table describe_table(const struct sb_measurement *measurement,
                                          const struct sb_layout *layout,
                                          enum sb_measured_table which)
{
    struct sb_wanted_spectra wanted = measurement->wanted;
    int64_t shells = measurement->shells;
    if (which == SB_CYLINDER)
        return (struct sb_sum_table){NULL, 1, wanted.cylindrical ? shells + 1 : 0, shells + 1};

    struct sb_sum_table table = {NULL, measurement->copies, SB_PLAIN_QUANTITIES, shells};
    if (which == SB_SEPARATIONS && !wanted.correlation)
        table.rows = 0;
    if (which == SB_SHELLS && (wanted.cross || wanted.multipoles))
        table.rows = wanted.cross ? SB_QUANTITIES : SB_MULTIPOLE_QUANTITIES;
    /* The correlation needs the total power, so one more bin takes what is outside the shells. */
    if (which == SB_SHELLS)
        table.bins = measurement->bins + wanted.correlation;
    /* Small items and lines get fewer copies, which take at most a quarter of their memory. */
    int64_t bytes = sb_max(1, table.rows * table.bins * (int64_t)sizeof(double));
    if (!is_fused(measurement, layout))
        table.copies = sb_clamp(sb_modes_bytes(layout) / 4 / bytes, 1, table.copies);
    return table;
}

static int64_t table_bytes(struct sb_sum_table table, int64_t items)
{
    int64_t count = sb_product((int64_t[]){table.copies, items, table.rows, table.bins}, 4);
    return count * (int64_t)sizeof(double);
}

/* For the spectrum, or with `of_cells` for the correlation function. */
static int64_t most_sorted_rows(const struct sb_measurement *measurement,
                                const struct sb_layout *layout, bool of_cells)
{
    const struct sb_array *array = &(of_cells ? &layout->fft.field : &layout->fft.spectrum)->array;
    if (of_cells ? !measurement->wanted.correlation : is_fused(measurement, layout))
        return 0;
    return sb_most_sorted_rows(array->shape[0], array->region.count[0], array->region.count[1]);
}

static struct sb_extra extra_memory(const void *context, const struct sb_layout *layouts)
{
    const struct sb_measurement *measurement = context;
    int64_t items = layouts->fft.request.batch;
    int64_t sums = measurement->wanted.correlation ? items * (int64_t)sizeof(double) : 0;
    for (enum sb_measured_table which = 0; which < SB_MEASURED_TABLES; which++)
        sums += table_bytes(describe_table(measurement, layouts, which), items);
    int64_t of_modes = most_sorted_rows(measurement, layouts, false),
            of_cells = most_sorted_rows(measurement, layouts, true);
    int64_t row_bytes = sizeof(struct sb_sorted_row);
    return (struct sb_extra){
        sums + (of_modes + of_cells) * row_bytes,
        (layouts->fft.request.on_host ? 0 : sums) +
            sb_max(of_modes, of_cells) * (row_bytes + (int64_t)sizeof(int64_t)),
    };
}

void sb_plan_measurement(const struct sb_device *device, struct sb_boxes *boxes,
                         struct sb_measurement *measurement, const struct sb_problem *problem,
                         struct sb_wanted_spectra wanted,
                         const struct sb_distribution *distribution)
{
    *measurement = (struct sb_measurement){*problem, wanted};
    for (int axis = 0; axis < problem->dims; axis++)
        measurement->longest = sb_max(measurement->longest, problem->length[axis]);
    measurement->shells = measurement->longest / 2;
    measurement->bins = wanted.log_bins ? wanted.log_bins : measurement->shells;
    measurement->copies = (int)sb_max(sb_shell_copies(device), sb_shell_copies(&sb_cpu));
    struct sb_demand demand = {1 + wanted.cross, {*problem, *problem}, extra_memory, measurement};
    demand.problems[0].inverse = wanted.correlation;
    measurement->plan = sb_plan_boxes(boxes, &demand, distribution);
}

/* The rows are the same in every round. */
static void sort_rows(struct sb_owner *owner, const struct sb_device *home,
                      struct sb_binning *binning, int64_t most)
{
    if (most == 0)
        return;
    struct sb_sorted_row *rows = sb_allocate(most * (int64_t)sizeof *rows);
    int64_t *scratch = sb_allocate(most * (int64_t)sizeof *scratch);
    binning->row_count = sb_sort_rows(binning, rows, scratch);
    void *at_home = sb_own_memory(owner, home, most * (int64_t)sizeof *rows);
    sb_copy_now(home, at_home, rows, most * (int64_t)sizeof *rows);
    binning->sorted_rows = at_home;
    free(rows);
    free(scratch);
}

/* Allocates beside the boxes. `*on_host` gets as much on the host, or the same memory. */
static double *allocate_twice(struct sb_owner *owner, const struct sb_device *home, int64_t bytes,
                              double **on_host)
{
    double *at_home = sb_own_memory(owner, home, bytes);
    *on_host = home->is_host ? at_home : sb_own_memory(owner, &sb_cpu, bytes);
    return at_home;
}

void sb_open_measurement(struct sb_owner *owner, struct sb_boxes *boxes,
                         struct sb_measurement *measurement)
{
    struct sb_wanted_spectra wanted = measurement->wanted;
    const struct sb_layout *layout = measurement->plan.layouts;
    for (int i = 0; i <= wanted.cross; i++)
        measurement->boxes[i] = sb_open_box(boxes, &layout[i]);
    struct sb_box *box = measurement->boxes[0];
    const struct sb_device *home = sb_box_home(box);
    int64_t items = layout->fft.request.batch;
    struct sb_sum_table *tables = measurement->tables;
    for (enum sb_measured_table which = 0; which < SB_MEASURED_TABLES; which++) {
        tables[which] = describe_table(measurement, layout, which);
        tables[which].sums = allocate_twice(owner, home, table_bytes(tables[which], items),
                                            &measurement->fetched[which]);
    }
    if (wanted.cylindrical) {
        int64_t rings = measurement->shells + 1;
        measurement->across = sb_allocate(2 * rings * (int64_t)sizeof(struct sb_axis_bin));
        sb_own(owner, measurement->across, free);
        measurement->along = measurement->across + rings;
        sb_count_cylinder(sb_box_modes(box).length, rings, measurement->across, measurement->along);
    }
    if (wanted.correlation)
        measurement->factors = allocate_twice(owner, home, items * (int64_t)sizeof(double),
                                              &measurement->fetched_factors);

    measurement->of_modes = (struct sb_binning){
        .precision = measurement->problem.precision,
        .grid = sb_box_modes(box),
        .second = wanted.cross ? sb_box_modes(measurement->boxes[1]).data : NULL,
        .shells = measurement->shells,
        .log_bins = wanted.log_bins,
        .keeps_rest = wanted.correlation,
        .table = tables[SB_SHELLS],
        .cylinder = tables[SB_CYLINDER],
    };
    measurement->of_cells = (struct sb_binning){
        .precision = measurement->problem.precision,
        .grid = sb_box_field(box),
        .is_field = true,
        .shells = measurement->shells,
        .table = tables[SB_SEPARATIONS],
    };
    sort_rows(owner, home, &measurement->of_modes, most_sorted_rows(measurement, layout, false));
    sort_rows(owner, home, &measurement->of_cells, most_sorted_rows(measurement, layout, true));
}

bool sb_next_measured_round(struct sb_measurement *measurement)
{
    if (measurement->wanted.cross)
        sb_box_next_round(measurement->boxes[1]);
    return sb_box_next_round(measurement->boxes[0]);
}

static double *row_of(const struct sb_measurement *measurement, enum sb_measured_table which,
                      int64_t item, int64_t row)
{
    const struct sb_sum_table *table = &measurement->tables[which];
    return measurement->fetched[which] + (item * table->rows + row) * table->bins;
}

const double *sb_measured_sums(const struct sb_measurement *measurement,
                               enum sb_measured_table table, int64_t item, int64_t row)
{
    return row_of(measurement, table, item, row);
}

/* Adds up all copies, on all ranks that share the items, into the host's first copy. */
static void collect(const struct sb_measurement *measurement, enum sb_measured_table which,
                    int64_t items)
{
    const struct sb_device *home = sb_box_home(measurement->boxes[0]);
    struct sb_sum_table table = measurement->tables[which];
    double *sums = measurement->fetched[which];
    int64_t count = items * table.rows * table.bins;
    if (count == 0)
        return;
    if (sums != table.sums)
        sb_copy_now(home, sums, table.sums, table_bytes(table, items));
    for (int64_t copy = 1; copy < table.copies; copy++) {
        for (int64_t i = 0; i < count; i++)
            sums[i] += sums[copy * count + i];
    }
    if (measurement->plan.layouts[0].fft.request.split)
        sb_sum_reals_over_all(sums, count);
}

static double total_power(const struct sb_measurement *measurement, int64_t item)
{
    const double *power = row_of(measurement, SB_SHELLS, item, SB_SUM_POWER);
    double total = 0;
    for (int64_t bin = 0; bin < measurement->tables[SB_SHELLS].bins; bin++)
        total += power[bin];
    return total;
}

/* The correlation function is the inverse transform of the power. The power is first divided by its
 * total, because the squares of small or large values do not fit in single precision. */
static void correlate(struct sb_measurement *measurement, int64_t items)
{
    struct sb_box *box = measurement->boxes[0];
    const struct sb_device *home = sb_box_home(box);
    const struct sb_problem *problem = &measurement->problem;
    for (int64_t item = 0; item < items; item++)
        measurement->fetched_factors[item] = 1 / (total_power(measurement, item) + DBL_MIN);
    if (measurement->factors != measurement->fetched_factors)
        sb_copy_now(home, measurement->factors, measurement->fetched_factors,
                    items * (int64_t)sizeof(double));
    sb_square_modes(home, problem->precision, sb_box_modes(box), measurement->factors);
    sb_box_inverse(box);
    measurement->of_cells.grid = sb_box_field(box);
    sb_add_to_bins(home, &measurement->of_cells);
    collect(measurement, SB_SEPARATIONS, items);

    double cells = (double)sb_product(problem->length, problem->dims);
    for (int64_t item = 0; item < items; item++) {
        double *sums = row_of(measurement, SB_SEPARATIONS, item, SB_SUM_POWER);
        double mean_square = total_power(measurement, item) / cells / cells;
        for (int64_t bin = 0; bin < measurement->shells; bin++)
            sums[bin] *= mean_square;
    }
}

void sb_measure_round(struct sb_measurement *measurement)
{
    struct sb_box *box = measurement->boxes[0];
    const struct sb_device *home = sb_box_home(box);
    const struct sb_sum_table *tables = measurement->tables;
    int64_t items = sb_box_items(box).count;
    if (items == 0)
        return;
    for (enum sb_measured_table which = 0; which < SB_MEASURED_TABLES; which++) {
        if (tables[which].rows > 0)
            sb_device_clear(home, SB_COMPUTE, tables[which].sums,
                            table_bytes(tables[which], items));
    }
    if (is_fused(measurement, measurement->plan.layouts)) {
        struct sb_shell_sums sums = {tables[SB_SHELLS].sums, measurement->shells};
        sb_box_run_with_step(box, sb_shell_step(measurement->problem.precision, &sums));
    } else {
        for (int i = 0; i <= measurement->wanted.cross; i++)
            sb_box_forward(measurement->boxes[i]);
        measurement->of_modes.grid = sb_box_modes(box);
        sb_add_to_bins(home, &measurement->of_modes);
    }
    collect(measurement, SB_SHELLS, items);
    collect(measurement, SB_CYLINDER, items);
    if (measurement->wanted.correlation)
        correlate(measurement, items);
}
