/* The pointwise kernels of cleaning.h. */
#include "kernels/dic/warp.h"
#include "kernels/stacks/frames_points.h"

#define SB_SUFFIX

SB_POINT float lesser(float a, float b)
{
    return a < b ? a : b;
}

SB_POINT float greater(float a, float b)
{
    return a > b ? a : b;
}

struct remove_spikes {
    struct sb_grid grid;
    const float *frames;
};

/* A spike is a pixel far outside the range of its eight neighbours. That range leaves out the
 * highest and the lowest neighbour, which may be spikes too. */
SB_POINT void remove_spikes_at(const struct remove_spikes *a, int64_t frame, int y, int x)
{
    int rows = a->grid.count[1], columns = a->grid.count[2];
    const float *image = a->frames + frame * rows * columns;
    const int down[3] = {y > 0 ? y - 1 : 1, y, y + 1 < rows ? y + 1 : y - 1};
    const int across[3] = {x > 0 ? x - 1 : 1, x, x + 1 < columns ? x + 1 : x - 1};
    float lowest = INFINITY, low = INFINITY, high = -INFINITY, highest = -INFINITY;
    SB_UNROLLED
    for (int i = 0; i < 8; i++) {
        int place = i + (i >= 4);
        float other = image[down[place / 3] * columns + across[place % 3]];
        low = lesser(low, greater(lowest, other));
        lowest = lesser(lowest, other);
        high = greater(high, lesser(highest, other));
        highest = greater(highest, other);
    }
    float value = image[y * columns + x], middle = (low + high) / 2;
    ((float *)a->grid.data)[sb_grid_index(&a->grid, frame, y, x)] =
        fabsf(value - middle) > 3 * (high - low) ? middle : value;
}
SB_GRID_KERNEL(remove_spikes)

/* Frames, and a copy of them that has been halved several times. */
struct blurred {
    struct sb_grid grid;
    struct sb_images blur;
    float scale; /* The factor from a position in the frames to one in the blur. */
};

SB_POINT float blur_at(const struct blurred *a, int64_t frame, int y, int x)
{
    const float *image = a->blur.data + frame * a->blur.rows * a->blur.columns;
    float down = (float)y * a->scale, across = (float)x * a->scale;
    int top = (int)down, bottom = sb_nearest_index(top + 1, a->blur.rows);
    int left = (int)across, right = sb_nearest_index(left + 1, a->blur.columns);
    down -= (float)top;
    across -= (float)left;
    const float *above = image + top * a->blur.columns, *below = image + bottom * a->blur.columns;
    float upper = above[left] + across * (above[right] - above[left]);
    float lower = below[left] + across * (below[right] - below[left]);
    return upper + down * (lower - upper);
}

SB_POINT void subtract_blur_at(const struct blurred *a, int64_t frame, int y, int x)
{
    ((float *)a->grid.data)[sb_grid_index(&a->grid, frame, y, x)] -= blur_at(a, frame, y, x);
}
SB_GRID_KERNEL_OF(blurred, subtract_blur)

/* Divides each pixel by its local size. Here the blur is the local mean of the pixels' magnitudes.
 * The result lies between -1 and 1. */
SB_POINT void level_contrast_at(const struct blurred *a, int64_t frame, int y, int x)
{
    float *at = (float *)a->grid.data + sb_grid_index(&a->grid, frame, y, x);
    float size = fabsf(*at) + 2 * blur_at(a, frame, y, x);
    *at = size > 0 ? *at / size : 0;
}
SB_GRID_KERNEL_OF(blurred, level_contrast)

struct fade {
    struct sb_grid grid;
    struct blurred changes; /* The local mean of the absolute difference from the reference. */
    float *typical;         /* The geometric mean of those changes, for each frame. */
};

struct find_typical {
    struct fade fade;
};

/* A smaller change of a cleaned frame is taken for rounding error. */
#define LEAST_CHANGE 1e-3F
/* A pixel whose change is this fraction of the typical change is faded by half. */
#define HALF_FADED 0.9F

SB_POINT void find_typical_at(struct find_typical a, int64_t frame)
{
    const struct sb_images blur = a.fade.changes.blur;
    int pixels = blur.rows * blur.columns;
    float sum = 0;
    for (int i = 0; i < pixels; i++)
        sum += logf(blur.data[frame * pixels + i] + LEAST_CHANGE);
    a.fade.typical[frame] = expf(sum / (float)pixels);
}
SB_KERNEL(find_typical)

/* The fading factor levels off at 1, so that it hardly alters the parts that have moved. */
SB_POINT void fade_at(const struct fade *a, int64_t frame, int y, int x)
{
    float ratio =
        (blur_at(&a->changes, frame, y, x) + LEAST_CHANGE) / (HALF_FADED * a->typical[frame]);
    float power = ratio * ratio * ratio * ratio;
    ((float *)a->grid.data)[sb_grid_index(&a->grid, frame, y, x)] *= power / (1 + power);
}
SB_GRID_KERNEL(fade)

struct halve_magnitudes {
    struct sb_grid grid;
    struct sb_images frames;
    const float *origin; /* An image that is subtracted first, or NULL. */
};

SB_POINT void halve_magnitudes_at(const struct halve_magnitudes *a, int64_t frame, int y, int x)
{
    const float *image = a->frames.data + frame * a->frames.rows * a->frames.columns;
    float sum = 0;
    SB_UNROLLED
    for (int i = 0; i < 4; i++) {
        int at = sb_nearest_index(2 * y + i / 2, a->frames.rows) * a->frames.columns +
                 sb_nearest_index(2 * x + i % 2, a->frames.columns);
        sum += fabsf(image[at] - (a->origin ? a->origin[at] : 0));
    }
    ((float *)a->grid.data)[sb_grid_index(&a->grid, frame, y, x)] = sum / 4;
}
SB_GRID_KERNEL(halve_magnitudes)

/* A stripe is one column of a frame, or one row if `are_rows` is set. */
struct stripes {
    struct sb_grid grid;
    bool are_rows;
    float *medians; /* [frames][stripes] */
};

enum { MOST_MEDIAN_SAMPLES = 128, MEDIAN_STEPS = 8 };

struct find_medians {
    struct stripes stripes;
};

/* Finds the median of a stripe by Weiszfeld's iteration. Each step takes a mean in which the pixels
 * near the previous estimate have more weight. The method needs no sorting, and its result is a
 * continuous function of the pixels. */
SB_POINT void find_medians_at(struct find_medians a, int64_t i)
{
    const struct sb_grid *grid = &a.stripes.grid;
    int count = grid->count[a.stripes.are_rows ? 1 : 2];
    int length = grid->count[a.stripes.are_rows ? 2 : 1];
    int skip = (length + MOST_MEDIAN_SAMPLES - 1) / MOST_MEDIAN_SAMPLES;
    int samples = (length + skip - 1) / skip;
    int64_t stride = skip * (a.stripes.are_rows ? 1 : grid->pitch);
    const float *first = (const float *)grid->data + sb_grid_index(grid, i / count, 0, 0) +
                         i % count * (a.stripes.are_rows ? grid->pitch : 1);
    float values[MOST_MEDIAN_SAMPLES], median = 0, spread = 0;
    for (int k = 0; k < samples; k++) {
        values[k] = first[k * stride];
        median += values[k] / (float)samples;
    }
    for (int k = 0; k < samples; k++)
        spread += fabsf(values[k] - median) / (float)samples;
    for (int step = 0; step < MEDIAN_STEPS && spread > 0; step++) {
        float weights = 0, pull = 0, distances = 0;
        for (int k = 0; k < samples; k++) {
            float away = values[k] - median, weight = spread / (fabsf(away) + spread);
            weights += weight;
            pull += weight * away;
            distances += weight * fabsf(away);
        }
        median += pull / weights;
        spread = distances / weights;
    }
    a.stripes.medians[i] = median;
}
SB_KERNEL(find_medians)

SB_POINT void subtract_medians_at(const struct stripes *a, int64_t frame, int y, int x)
{
    ((float *)a->grid.data)[sb_grid_index(&a->grid, frame, y, x)] -=
        a->medians[a->are_rows ? frame * a->grid.count[1] + y : frame * a->grid.count[2] + x];
}
SB_GRID_KERNEL_OF(stripes, subtract_medians)

struct sum_patterns {
    struct sb_grid grid; /* Has a plane for each warp, with a sum for each row of the window. */
    struct sb_level level;
    const struct sb_warp *warps;
    const struct sb_lighting *lightings;
};

SB_POINT void sum_patterns_at(const struct sum_patterns *a, int64_t index, int line, int row)
{
    const struct sb_level *level = &a->level;
    const struct sb_warp *warp = a->warps + index;
    const struct sb_lighting lighting = a->lightings[index];
    const float *frame = sb_frame(level, warp->frame), *values = sb_plane(level, SB_VALUE_PLANE);
    const struct sb_vector rest = {0, 0};
    struct sb_pattern_sums sums = {0, 0, 0};
    int y = level->window.top + row, columns = isnan(warp->offset) ? 0 : level->window.columns;
    for (int x = level->window.left; x < level->window.left + columns; x++) {
        struct sb_vector moved = sb_displacement_at(level, warp, x, y);
        struct sb_pixel_match match = sb_match_at(level, frame, x, y, moved, warp->offset);
        float unmoved = level->scale * (sb_spline_at(level, frame, x, y, rest) - warp->offset);
        float residual =
            lighting.gain * match.frame + match.weight * lighting.bias - match.reference;
        float reverse = match.weight * (sb_spline_at(level, values, x, y, moved) -
                                        (lighting.gain * unmoved + lighting.bias));
        sums.residual_squares += residual * residual;
        sums.reverse_squares += reverse * reverse;
        sums.products += residual * reverse;
    }
    ((struct sb_pattern_sums *)a->grid.data)[sb_grid_index(&a->grid, index, line, row)] = sums;
}
SB_SCATTER_KERNEL(sum_patterns)
