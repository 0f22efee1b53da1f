#include "kernels/pointwise/launch.h"
#include "kernels/stacks/frames_points.h"

/* The pointwise kernels of lucy.h. */
#define SB_SUFFIX

enum { TERMS = 256 };

/* One round of a reduction, which turns the `terms` values of each item into `sums` partial
 * sums. */
struct sum_round {
    const void *from;
    struct sb_light *to;
    int64_t terms, sums;
};

struct terms {
    int64_t first, step, end;
};

/* Returns the terms of partial sum i. Neighbouring threads of a GPU take neighbouring terms, but a
 * CPU core takes a consecutive run of them. */
SB_POINT struct terms terms_of(struct sum_round a, int64_t i)
{
    int64_t start = i / a.sums * a.terms, sum = i % a.sums;
    struct terms terms = {start + sum, a.sums, start + a.terms};
    if (!SB_ON_GPU) {
        terms.first = start + sum * TERMS;
        terms.step = 1;
        terms.end = sum + 1 < a.sums ? terms.first + TERMS : terms.end;
    }
    return terms;
}

SB_POINT void sum_pixels_at(struct sum_round a, int64_t i)
{
    struct terms terms = terms_of(a, i);
    struct sb_light light = {0, 0};
    for (int64_t j = terms.first; j < terms.end; j += terms.step) {
        float pixel = ((const float *)a.from)[j];
        double value = pixel < 0 ? 0 : pixel;
        light.sum += value;
        light.squares += value * value;
    }
    a.to[i] = light;
}
SB_KERNEL_OF(sum_round, sum_pixels)

SB_POINT void sum_sums_at(struct sum_round a, int64_t i)
{
    struct terms terms = terms_of(a, i);
    struct sb_light light = {0, 0};
    for (int64_t j = terms.first; j < terms.end; j += terms.step) {
        light.sum += ((const struct sb_light *)a.from)[j].sum;
        light.squares += ((const struct sb_light *)a.from)[j].squares;
    }
    a.to[i] = light;
}
SB_KERNEL_OF(sum_round, sum_sums)

struct spread_light {
    struct sb_grid grid;
    const struct sb_light *light;
    double scale;
};

SB_POINT void spread_light_at(const struct spread_light *a, int64_t frame, int y, int x)
{
    ((float *)a->grid.data)[sb_grid_index(&a->grid, frame, y, x)] =
        (float)(a->light[frame].sum * a->scale);
}
SB_GRID_KERNEL(spread_light)

struct recentre {
    struct sb_grid grid;
    struct sb_images from;
    float scale;
};

SB_POINT void recentre_at(const struct recentre *a, int64_t frame, int y, int x)
{
    int row = sb_nearest_index(y + (a->from.rows - a->grid.count[1]) / 2, a->from.rows);
    int column = sb_nearest_index(x + (a->from.columns - a->grid.count[2]) / 2, a->from.columns);
    float value = a->from.data[(frame * a->from.rows + row) * a->from.columns + column];
    ((float *)a->grid.data)[sb_grid_index(&a->grid, frame, y, x)] =
        value < 0 ? 0 : a->scale * value;
}
SB_GRID_KERNEL(recentre)

struct fill_ones {
    float *data;
};

SB_POINT void fill_ones_at(struct fill_ones a, int64_t i)
{
    a.data[i] = 1;
}
SB_KERNEL(fill_ones)

struct compare_blurred {
    const float *observed;
    float *blurred;
    float background;
};

SB_POINT void compare_blurred_at(struct compare_blurred a, int64_t i)
{
    float observed = a.observed[i], blurred = a.blurred[i] + a.background;
    float ratio = SB_LARGEST_RATIO * blurred <= observed ? SB_LARGEST_RATIO : observed / blurred;
    /* Where Ax has been rounded to 0 or less, the ratio is unknown, and is taken as 1. */
    a.blurred[i] = (observed > 0 ? (blurred > 0 ? ratio : 1) : 0) - 1;
}
SB_KERNEL(compare_blurred)

struct invert_coverage {
    float *coverage;
    float least;
};

SB_POINT void invert_coverage_at(struct invert_coverage a, int64_t i)
{
    a.coverage[i] = a.coverage[i] < a.least ? 0 : 1 / a.coverage[i];
}
SB_KERNEL(invert_coverage)

struct correct_estimate {
    struct sb_grid grid;
    const float *excess, *weights;
};

SB_POINT void correct_estimate_at(const struct correct_estimate *a, int64_t frame, int y, int x)
{
    int64_t i = sb_grid_index(&a->grid, frame, y, x);
    float factor = 1 + a->excess[i] * a->weights[sb_grid_index(&a->grid, 0, y, x)];
    ((float *)a->grid.data)[i] *= factor < 0 ? 0 : factor;
}
SB_GRID_KERNEL(correct_estimate)

struct compare_flat {
    const float *observed;
    float *blurred;
    float least;
};

SB_POINT void compare_flat_at(struct compare_flat a, int64_t i)
{
    float observed = a.observed[i], blurred = a.blurred[i];
    a.blurred[i] = (observed > 0 ? observed : 0) / (blurred < a.least ? a.least : blurred);
}
SB_KERNEL(compare_flat)

struct correct_flat {
    struct sb_grid grid;
    const float *returned, *weights;
};

SB_POINT void correct_flat_at(const struct correct_flat *a, int64_t frame, int y, int x)
{
    int64_t i = sb_grid_index(&a->grid, frame, y, x);
    float weight = a->weights[sb_grid_index(&a->grid, 0, y, x)];
    if (weight > 0)
        ((float *)a->grid.data)[i] = a->returned[i] < 0 ? 0 : a->returned[i] * weight;
}
SB_GRID_KERNEL(correct_flat)
