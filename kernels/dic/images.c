#include "kernels/dic/correlation.h"

#include "kernels/dic/image_points.h"

static struct sb_grid grid_of(float *images, int64_t count, int rows, int columns)
{
    return sb_image_grid((struct sb_images){images, count, rows, columns});
}

void sb_halve(const struct sb_device *device, const float *images, int64_t count, int rows,
              int columns, float *halves)
{
    struct sb_grid grid = grid_of(halves, count, (rows + 1) / 2, (columns + 1) / 2);
    halve(device, &(struct halve){grid, images, rows, columns});
}

void sb_differentiate(const struct sb_device *device, const struct sb_level *level, float offset)
{
    struct sb_grid grid = grid_of(level->reference, 1, level->rows, level->columns);
    differentiate(device, &(struct differentiate){grid, *level, offset});
}

void sb_find_residuals(const struct sb_device *device, const struct sb_level *level,
                       const struct sb_warp *warps, const struct sb_lighting *lightings,
                       int64_t count, float *residuals)
{
    struct sb_grid grid = grid_of(residuals, count, level->rows, level->columns);
    find_residuals(device, &(struct find_residuals){grid, *level, warps, lightings});
}

void sb_find_directions(const struct sb_device *device, const struct sb_level *level,
                        const float *weights, struct sb_canvas canvas)
{
    struct sb_grid grid = grid_of(canvas.data, canvas.count, canvas.rows, canvas.columns);
    find_directions(device, &(struct find_directions){grid, *level, weights});
}

void sb_multiply_conjugate(const struct sb_device *device, struct sb_canvas canvas,
                           const float *factors)
{
    struct sb_grid grid = grid_of(canvas.data, canvas.count, canvas.rows, canvas.columns);
    multiply_conjugate(device, &(struct multiply_conjugate){grid, factors});
}

void sb_fold_residuals(const struct sb_device *device, const struct sb_level *level,
                       struct sb_window window, const struct sb_warp *warps,
                       const struct sb_lighting *lightings, struct sb_canvas canvas)
{
    struct fold task = {grid_of(canvas.data, canvas.count, canvas.rows, canvas.columns), *level,
                        window, .warps = warps, lightings};
    sb_device_clear(device, SB_COMPUTE, canvas.data,
                    2 * canvas.count * canvas.rows * canvas.columns * (int64_t)sizeof(float));
    for (task.top = 0; task.top < window.rows; task.top += canvas.rows) {
        for (task.left = 0; task.left < window.columns; task.left += canvas.columns) {
            task.grid.count[1] = (int)sb_min(canvas.rows, window.rows - task.top);
            task.grid.count[2] = (int)sb_min(canvas.columns, window.columns - task.left);
            (level->customs > 0 ? fold_customs : fold)(device, &task);
        }
    }
}

void sb_compare_phases(const struct sb_device *device, struct sb_canvas canvas, float band)
{
    struct sb_grid grid = grid_of(canvas.data, canvas.count, canvas.rows, canvas.columns);
    compare_phases(device, &(struct compare_phases){grid, band});
}

void sb_find_peaks(const struct sb_device *device, struct sb_canvas canvas, struct sb_peak *peaks)
{
    find_peaks(device, (struct find_peaks){canvas, peaks}, canvas.count * canvas.columns);
}
