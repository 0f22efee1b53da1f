/* The kernels of gradient.h. */
#include "kernels/pointwise/complex.h"
#include "kernels/pointwise/floats.h"

struct gradient_modes {
    struct sb_grid grid;
    struct sb_gradient gradient;
};

/* Each caller passes a constant for `terms`, so that the loop is unrolled. */
SB_POINT struct sb_complex gradient_mode(const struct gradient_modes *a, int terms, int x, int y,
                                         int z)
{
    const struct sb_grid *grid = &a->grid;
    int mx = sb_grid_wave(grid, 0, x), my = sb_grid_wave(grid, 1, y), mz = grid->first[2] + z;
    float kx = (float)mx, ky = (float)my, kz = (float)mz, q = kx * kx + ky * ky + kz * kz;
    float re = 0, im = 0;
    SB_UNROLLED
    for (int i = 0; i < terms; i++) {
        const float *vector = a->gradient.vectors[i];
        const struct sb_complex *mode =
            (const struct sb_complex *)a->gradient.sources[i] + sb_grid_index(grid, x, y, z);
        float along = vector[0] * kx + vector[1] * ky + vector[2] * kz;
        re -= along * mode->im;
        im += along * mode->re;
    }
    int is_kept = (q > 0) & (2 * mx != grid->length[0]) & (2 * my != grid->length[1]) &
                  (2 * mz != grid->length[2]);
    float inverse = sb_quotient(1, q);
    return sb_complex_of(is_kept ? re * inverse : 0, is_kept ? im * inverse : 0);
}

SB_POINT void put_gradient(const struct gradient_modes *a, int terms, int64_t x, int y, int z)
{
    sb_put((struct sb_complex *)a->grid.data + sb_grid_index(&a->grid, x, y, z),
           gradient_mode(a, terms, (int)x, y, z));
}

SB_POINT void gradient_of_one_at(const struct gradient_modes *a, int64_t x, int y, int z)
{
    put_gradient(a, 1, x, y, z);
}
SB_GRID_KERNEL_OF(gradient_modes, gradient_of_one)

SB_POINT void gradient_of_three_at(const struct gradient_modes *a, int64_t x, int y, int z)
{
    put_gradient(a, 3, x, y, z);
}
SB_GRID_KERNEL_OF(gradient_modes, gradient_of_three)
