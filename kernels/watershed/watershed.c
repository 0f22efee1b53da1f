#include "kernels/watershed/watershed.h"

#include "kernels/watershed/points.h"

/* Minima do not touch, and every pixel of two halos may be a root. Relaxing needs less, and so do
 * the counts of the rows. */
int64_t sb_relief_work_bytes(int64_t frames, int64_t rows, int64_t columns)
{
    int64_t roots = frames * sb_ceil_div(rows, 2) * sb_ceil_div(columns, 2) + 2 * columns;
    return roots * (int64_t)sizeof(struct sb_basin);
}

static struct stage stage_of(const struct sb_relief *relief, double value)
{
    struct sb_grid grid = {.items = relief->frames, .count = {1, relief->rows, relief->columns}};
    return (struct stage){grid, *relief, value};
}

void sb_raise_levels(const struct sb_device *device, const struct sb_relief *relief, double depth)
{
    struct stage stage = stage_of(relief, depth);
    (relief->precision == SB_SINGLE ? raise_level_single : raise_level_double)(device, &stage);
}

void sb_relax(const struct sb_device *device, const struct sb_relief *relief,
              enum sb_relaxation relaxation, bool again)
{
    if (relief->frames == 0)
        return;
    if (device->kind == SB_GPU)
        SB_RUN_ON_GPU(sb_cuda_relax(device, relief, relaxation, again));
    else
        sb_cpu_relax(relief, relaxation, again);
}

void sb_leave_out_below(const struct sb_device *device, const struct sb_relief *relief,
                        double least)
{
    struct stage stage = stage_of(relief, least);
    (relief->precision == SB_SINGLE ? leave_out_single : leave_out_double)(device, &stage);
}

void sb_find_slopes(const struct sb_device *device, const struct sb_relief *relief)
{
    struct stage stage = stage_of(relief, 0);
    (relief->precision == SB_SINGLE ? find_slope_single : find_slope_double)(device, &stage);
}

static void flatten(const struct sb_device *device, const struct stage *stage)
{
    for (int32_t unfinished = 1; unfinished;) {
        sb_device_clear(device, SB_COMPUTE, stage->relief.work, sizeof(int64_t));
        climb(device, stage);
        sb_copy_now(device, &unfinished, stage->relief.work, sizeof unfinished);
    }
}

void sb_grow_forest(const struct sb_device *device, const struct sb_relief *relief)
{
    struct stage stage = stage_of(relief, 0);
    (relief->precision == SB_SINGLE ? drain_plateau_single : drain_plateau_double)(device, &stage);
    /* Joining would crawl along the long paths of a large minimum. */
    flatten(device, &stage);
    join_minima(device, &stage);
    flatten(device, &stage);
}

/* Either counts each row's roots into `by_row`, or numbers them on from what is there. */
static void number_roots(const struct sb_device *device, const struct sb_relief *relief,
                         int32_t *by_row, bool only_count)
{
    if (device->kind == SB_GPU) {
        SB_RUN_ON_GPU(sb_cuda_number_roots(device, relief, by_row, only_count));
        return;
    }
#pragma omp parallel for
    for (int row = 0; row < relief->frames * relief->rows; row++) {
        int32_t count = only_count ? 0 : by_row[row];
        for (int x = 0; x < relief->columns; x++) {
            struct sb_place place = sb_place_of(relief, row / relief->rows, row % relief->rows, x);
            bool is_root = sb_is_root(relief, place);
            count += is_root;
            if (is_root && !only_count)
                relief->marks[place.index] = count;
        }
        by_row[row] = count;
    }
}

void sb_number_trees(const struct sb_device *device, const struct sb_relief *relief,
                     int32_t *before)
{
    int64_t rows = (int64_t)relief->frames * relief->rows, bytes = rows * (int64_t)sizeof *before;
    before[0] = 0;
    if (rows == 0)
        return;
    number_roots(device, relief, relief->work, true);
    sb_copy_now(device, before + 1, relief->work, bytes);
    for (int64_t row = 0; row < rows; row++)
        before[row + 1] += before[row];
    sb_copy_now(device, relief->work, before, bytes);
    number_roots(device, relief, relief->work, false);

    struct stage stage = stage_of(relief, 0);
    inherit_label(device, &stage);
}

void sb_measure_basins(const struct sb_device *device, const struct sb_relief *relief, int64_t top,
                       int64_t count, struct sb_basin *basins)
{
    struct stage stage = stage_of(relief, 0);
    stage.top = top;
    sb_device_clear(device, SB_COMPUTE, relief->work, count * (int64_t)sizeof *basins);
    measure(device, &stage);
    sb_copy_now(device, basins, relief->work, count * (int64_t)sizeof *basins);
}

void sb_rename_basins(const struct sb_device *device, const struct sb_relief *relief, int64_t count,
                      const int32_t *names)
{
    struct stage stage = stage_of(relief, 0);
    sb_copy_now(device, relief->parents, names, count * (int64_t)sizeof *names);
    rename_label(device, &stage);
}
