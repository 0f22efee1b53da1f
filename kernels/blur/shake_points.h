#include "kernels/pointwise/launch.h"

/* The pointwise kernels of shake.h. */
#define SB_SUFFIX

struct place_lenses {
    struct sb_grid grid;
    struct sb_lenses lenses;
    const struct sb_placement *placements;
};

SB_POINT float lens_pixel(const struct sb_lenses *lenses, int64_t node, int y, int x)
{
    bool is_inside = y >= 0 && y < lenses->rows && x >= 0 && x < lenses->columns;
    return is_inside ? lenses->data[(node * lenses->rows + y) * lenses->columns + x] : 0;
}

SB_POINT void place_lenses_at(const struct place_lenses *a, int64_t kernel, int y, int x)
{
    const struct sb_placement *at = a->placements + kernel;
    int row = y - at->corner[0], column = x - at->corner[1];
    float value = 0;
    if (row >= 0 && row <= a->lenses.rows && column >= 0 && column <= a->lenses.columns) {
        SB_UNROLLED
        for (int i = 0; i < 4; i++)
            value += (i / 2 ? at->fractions[0] : 1 - at->fractions[0]) *
                     (i % 2 ? at->fractions[1] : 1 - at->fractions[1]) *
                     lens_pixel(&a->lenses, at->node, row - i / 2, column - i % 2);
    }
    ((float *)a->grid.data)[sb_grid_index(&a->grid, kernel, y, x)] = value;
}
SB_SCATTER_KERNEL(place_lenses)

struct drag_lenses {
    struct sb_grid grid;
    struct sb_lenses lenses;
    struct sb_trails trails;
};

SB_POINT void drag_lenses_at(const struct drag_lenses *a, int64_t node, int y, int x)
{
    const struct sb_lenses lenses = a->lenses;
    const struct sb_trails trails = a->trails;
    int row = y - trails.corner[0], column = x - trails.corner[1];
    int left = column < lenses.columns ? 0 : column - lenses.columns + 1;
    int right = column < trails.columns ? column + 1 : trails.columns;
    double sum = 0;
    for (int i = row < lenses.rows ? 0 : row - lenses.rows + 1; i <= row && i < trails.rows; i++) {
        const float *trail = trails.data + (node * trails.rows + i) * trails.columns;
        const float *lens = lenses.data + (node * lenses.rows + row - i) * lenses.columns;
        float part = 0;
        for (int j = left; j < right; j++)
            part += trail[j] * lens[column - j];
        sum += part;
    }
    ((float *)a->grid.data)[sb_grid_index(&a->grid, node, y, x)] = (float)sum;
}
SB_SCATTER_KERNEL(drag_lenses)
