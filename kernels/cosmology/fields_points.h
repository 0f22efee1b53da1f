/* The kernels of fields.h. */
#include "kernels/pointwise/complex.h"

/* This kernel takes two cells at a time, and includes the padding of the rows, so that its accesses
 * are wide and aligned. */
struct add_square {
    const struct sb_complex *field, *earlier;
    struct sb_complex *result;
    float weight;
};

SB_POINT void add_square_at(struct add_square a, int64_t i)
{
    struct sb_complex pair = a.field[i], sum = {0, 0};
    if (a.earlier)
        sum = a.earlier[i];
    sb_put(&a.result[i], sb_complex_of(sum.re + a.weight * pair.re * pair.re,
                                       sum.im + a.weight * pair.im * pair.im));
}
SB_KERNEL(add_square)

struct sample {
    struct sb_grid grid, fine;
};

SB_POINT void sample_at(const struct sample *a, int64_t x, int y, int z)
{
    int fine_y = (int)sb_sampled_cell(a->grid.first[1] + y, a->fine.length[1], a->grid.length[1]) -
                 a->fine.first[1];
    int fine_z = (int)sb_sampled_cell(z, a->fine.length[2], a->grid.length[2]);
    ((float *)a->grid.data)[sb_grid_index(&a->grid, x, y, z)] =
        ((const float *)a->fine.data)[sb_grid_index(&a->fine, x, fine_y, fine_z)];
}
SB_GRID_KERNEL(sample)

struct to_contrast {
    struct sb_grid grid;
    const int64_t *masses;
    int rows;
    double factor;
};

SB_POINT void to_contrast_at(const struct to_contrast *a, int64_t x, int y, int z)
{
    int64_t mass = a->masses[(x * a->rows + y) * a->grid.count[2] + z];
    ((float *)a->grid.data)[sb_grid_index(&a->grid, x, y, z)] =
        (float)((double)mass * a->factor - 1);
}
SB_GRID_KERNEL(to_contrast)
