/* The kernels of filter.h. Included once for each precision. */
#ifndef SB_FILTER_ARGUMENTS
#define SB_FILTER_ARGUMENTS

#include <math.h>

struct filter {
    struct sb_grid grid;
    double unit[3];
    double scale, decay;
    double above, upto; /* Squared. */
    const void *response;
};

struct place {
    struct sb_grid grid, field;
};

#endif

SB_POINT void SB_NAME(filter_at)(const struct filter *a, int64_t plane, int y, int z)
{
    const struct sb_grid *grid = &a->grid;
    int x = (int)(grid->items == 1 ? plane : plane % grid->count[0]);
    double fx = sb_grid_wave(grid, 0, x) * a->unit[0], fy = sb_grid_wave(grid, 1, y) * a->unit[1];
    double fz = (grid->first[2] + z) * a->unit[2], square = fx * fx + fy * fy + fz * fz;
    double gain = square > a->above && square <= a->upto ? a->scale : 0;
    if (a->decay != 0)
        gain *= exp(a->decay * square);

    sb_real re = (sb_real)gain, im = 0;
    if (a->response) {
        const sb_real *response = (const sb_real *)a->response + 2 * sb_grid_index(grid, x, y, z);
        im = re * response[1];
        re = re * response[0];
    }
    sb_real *mode = (sb_real *)grid->data + 2 * sb_grid_index(grid, plane, y, z);
    sb_real mode_re = mode[0], mode_im = mode[1];
    mode[0] = re * mode_re - im * mode_im;
    mode[1] = re * mode_im + im * mode_re;
}
SB_GRID_KERNEL(filter)

SB_POINT void SB_NAME(place_at)(const struct place *a, int64_t x, int y, int z)
{
    const struct sb_grid *field = &a->field;
    int at[3] = {(int)x, y, z};
    for (int axis = 0; axis < 3; axis++) {
        at[axis] -= a->grid.length[axis] / 2;
        at[axis] += (at[axis] < 0 ? field->length[axis] : 0) - field->first[axis];
        if (at[axis] < 0 || at[axis] >= field->count[axis])
            return;
    }
    ((sb_real *)field->data)[sb_grid_index(field, at[0], at[1], at[2])] =
        ((const sb_real *)a->grid.data)[sb_grid_index(&a->grid, x, y, z)];
}
SB_GRID_KERNEL(place)
