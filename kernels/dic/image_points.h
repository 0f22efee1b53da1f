/* The pointwise kernels of correlation.h that work on whole images. */
#include "kernels/dic/warp.h"
#include "kernels/stacks/frames_points.h"

#define SB_SUFFIX

struct halve {
    struct sb_grid grid;
    const float *images;
    int rows, columns;
};

SB_POINT float binomial(float a, float b, float c, float d, float e)
{
    return (a + e + 4 * (b + d) + 6 * c) * (1.0F / 16);
}

SB_POINT float halved_row(const struct halve *a, const float *image, int y, int x)
{
    const float *row = image + (int64_t)sb_nearest_index(y, a->rows) * a->columns;
    return binomial(
        row[sb_nearest_index(x - 2, a->columns)], row[sb_nearest_index(x - 1, a->columns)], row[x],
        row[sb_nearest_index(x + 1, a->columns)], row[sb_nearest_index(x + 2, a->columns)]);
}

SB_POINT void halve_at(const struct halve *a, int64_t frame, int y, int x)
{
    const float *image = a->images + frame * a->rows * a->columns;
    ((float *)a->grid.data)[sb_grid_index(&a->grid, frame, y, x)] =
        binomial(halved_row(a, image, 2 * y - 2, 2 * x), halved_row(a, image, 2 * y - 1, 2 * x),
                 halved_row(a, image, 2 * y, 2 * x), halved_row(a, image, 2 * y + 1, 2 * x),
                 halved_row(a, image, 2 * y + 2, 2 * x));
}
SB_GRID_KERNEL(halve)

/* The spline at a pixel, and its gradient. */
struct slope {
    float value, dx, dy;
};

SB_POINT struct slope slope_at(const struct sb_level *level, int64_t frame, int y, int x)
{
    int left = sb_nearest_index(x - 1, level->columns);
    int right = sb_nearest_index(x + 1, level->columns);
    float values[3], slopes[3];
    SB_UNROLLED
    for (int i = 0; i < 3; i++) {
        const float *row = sb_frame(level, frame) +
                           (int64_t)sb_nearest_index(y + i - 1, level->rows) * level->columns;
        values[i] = (row[left] + 4 * row[x] + row[right]) * (1.0F / 6);
        slopes[i] = (row[right] - row[left]) / 2;
    }
    struct slope slope = {(values[0] + 4 * values[1] + values[2]) * (1.0F / 6),
                          level->scale * (slopes[0] + 4 * slopes[1] + slopes[2]) * (1.0F / 6),
                          level->scale * (values[2] - values[0]) / 2};
    return slope;
}

struct differentiate {
    struct sb_grid grid;
    struct sb_level level;
    float offset;
};

SB_POINT void differentiate_at(const struct differentiate *a, int64_t frame, int y, int x)
{
    struct slope slope = slope_at(&a->level, frame, y, x);
    float *planes = (float *)a->grid.data;
    planes[sb_grid_index(&a->grid, SB_VALUE_PLANE, y, x)] =
        (slope.value - a->offset) * a->level.scale;
    planes[sb_grid_index(&a->grid, SB_DX_PLANE, y, x)] = slope.dx;
    planes[sb_grid_index(&a->grid, SB_DY_PLANE, y, x)] = slope.dy;
}
SB_GRID_KERNEL(differentiate)

struct find_directions {
    struct sb_grid grid;
    struct sb_level level;
    const float *weights;
};

/* A weaker gradient is rounding error. The unit is the standard deviation of the reference. */
#define FLAT_GRADIENT 1e-4F

SB_POINT void find_directions_at(const struct find_directions *a, int64_t frame, int y, int x)
{
    float *to = (float *)a->grid.data + 2 * sb_grid_index(&a->grid, frame, y, x);
    if (y >= a->level.rows || x >= a->level.columns) {
        to[0] = to[1] = 0;
        return;
    }
    struct slope slope = slope_at(&a->level, frame, y, x);
    float factor = (a->weights ? a->weights[y * a->level.columns + x] : 1) /
                   (sqrtf(slope.dx * slope.dx + slope.dy * slope.dy) + FLAT_GRADIENT);
    to[0] = factor * slope.dx;
    to[1] = factor * slope.dy;
}
SB_GRID_KERNEL(find_directions)

struct multiply_conjugate {
    struct sb_grid grid;
    const float *factors;
};

SB_POINT void multiply_conjugate_at(const struct multiply_conjugate *a, int64_t frame, int y, int x)
{
    float *at = (float *)a->grid.data + 2 * sb_grid_index(&a->grid, frame, y, x);
    const float *by = a->factors + 2 * sb_grid_index(&a->grid, 0, y, x);
    float re = at[0] * by[0] + at[1] * by[1], im = at[1] * by[0] - at[0] * by[1];
    at[0] = re;
    at[1] = im;
}
SB_GRID_KERNEL(multiply_conjugate)

/* The arguments for folding one piece of the window. The grid is that piece, and lies in the corner
 * of each image of the canvas. */
struct fold {
    struct sb_grid grid;
    struct sb_level level;
    struct sb_window window;
    int top, left; /* The position of the piece in the window. */
    const struct sb_warp *warps;
    const struct sb_lighting *lightings;
};

/* Returns a factor that rises smoothly from 0 to 1 over the outer eighth at each end of an axis. */
SB_POINT float fading(int place, int length)
{
    int inside = place < length - 1 - place ? place : length - 1 - place;
    float t = ((float)inside + 0.5F) * (8 / (float)length);
    t = t < 1 ? t : 1;
    return t * t * (3 - 2 * t);
}

SB_POINT void fold_pixel(const struct fold *a, int64_t frame, int y, int x, bool has_customs)
{
    const struct sb_level *level = &a->level;
    const struct sb_warp *warp = a->warps + frame;
    const struct sb_lighting *lighting = a->lightings + frame;
    int row = a->window.top + a->top + y, column = a->window.left + a->left + x;
    struct sb_vector moved = has_customs
                                 ? sb_displacement_at(level, warp, column, row)
                                 : sb_polynomial_at(warp, sb_scaled_place(level, column, row));
    struct sb_pixel_match match =
        sb_match_at(level, sb_frame(level, frame), column, row, moved, warp->offset);
    float fade = fading(a->top + y, a->window.rows) * fading(a->left + x, a->window.columns);
    float *to = (float *)a->grid.data + 2 * ((frame * a->grid.length[1] + y) * a->grid.pitch + x);
    to[0] += fade * match.reference;
    to[1] +=
        fade * (match.reference - match.weight * lighting->bias - lighting->gain * match.frame);
}

/* Custom fields have a kernel of their own, because a loop over them would keep the CPU from
 * vectorising the usual case. */
SB_POINT void fold_at(const struct fold *a, int64_t frame, int y, int x)
{
    fold_pixel(a, frame, y, x, false);
}
SB_GRID_KERNEL(fold)

SB_POINT void fold_customs_at(const struct fold *a, int64_t frame, int y, int x)
{
    fold_pixel(a, frame, y, x, true);
}
SB_GRID_KERNEL_OF(fold, fold_customs)

struct compare_phases {
    struct sb_grid grid;
    float band;
};

/* The spectra f of the reference and r of the residual are separated with the help of the opposite
 * frequency. Of two opposite frequencies, the one that comes first in memory writes both
 * results. */
SB_POINT void compare_phases_at(const struct compare_phases *a, int64_t frame, int y, int x)
{
    float *at = (float *)a->grid.data + 2 * sb_grid_index(&a->grid, frame, y, x);
    float *opposite =
        (float *)a->grid.data + 2 * sb_grid_index(&a->grid, frame, y ? a->grid.count[1] - y : 0,
                                                  x ? a->grid.count[2] - x : 0);
    if (opposite < at)
        return;
    const float f[2] = {at[0] + opposite[0], at[1] - opposite[1]};
    const float r[2] = {at[1] + opposite[1], opposite[0] - at[0]};
    float size = sqrtf((f[0] * f[0] + f[1] * f[1]) * (r[0] * r[0] + r[1] * r[1]));
    float down = (float)sb_wave_number(y, a->grid.count[1]) / (float)a->grid.count[1];
    float across = (float)sb_wave_number(x, a->grid.count[2]) / (float)a->grid.count[2];
    bool counts = size > 0 && down * down + across * across < a->band * a->band;
    float sine = counts ? (r[0] * f[1] - r[1] * f[0]) / size : 0;
    at[0] = opposite[0] = 0;
    at[1] = sine;
    opposite[1] = -sine;
}
SB_SCATTER_KERNEL(compare_phases)

struct find_peaks {
    struct sb_canvas canvas;
    struct sb_peak *peaks;
};

SB_POINT void find_peaks_at(struct find_peaks a, int64_t i)
{
    int64_t columns = a.canvas.columns;
    const float *column = a.canvas.data + 2 * (i / columns * a.canvas.rows * columns + i % columns);
    struct sb_peak peak = {column[0], column[0] * column[0], 0};
    for (int y = 1; y < a.canvas.rows; y++) {
        float height = column[2 * y * columns];
        peak.squares += height * height;
        peak.row = height > peak.height ? y : peak.row;
        peak.height = height > peak.height ? height : peak.height;
    }
    a.peaks[i] = peak;
}
SB_KERNEL(find_peaks)

struct find_residuals {
    struct sb_grid grid;
    struct sb_level level;
    const struct sb_warp *warps;
    const struct sb_lighting *lightings;
};

SB_POINT void find_residuals_at(const struct find_residuals *a, int64_t frame, int y, int x)
{
    const struct sb_level *level = &a->level;
    const struct sb_warp *warp = a->warps + frame;
    struct sb_vector moved = sb_displacement_at(level, warp, x, y);
    float value = sb_spline_at(level, sb_frame(level, frame), x, y, moved) - warp->offset;
    float rest = sb_plane(level, SB_VALUE_PLANE)[y * level->columns + x] - a->lightings[frame].bias;
    ((float *)a->grid.data)[sb_grid_index(&a->grid, frame, y, x)] =
        sb_taper_at(level, x, y, moved) > 0 ? rest / level->scale - a->lightings[frame].gain * value
                                            : 0;
}
SB_GRID_KERNEL(find_residuals)
