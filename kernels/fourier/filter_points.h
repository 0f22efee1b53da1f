/* The kernels of filter.h. Included once for each precision. */
#ifndef SB_FILTER_ARGUMENTS
#define SB_FILTER_ARGUMENTS

#include <math.h>

#include "kernels/pointwise/floats.h"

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

/* Returns the square of a band's edge, slightly enlarged. So a mode that lies exactly on the edge
 * counts as within it, whatever the rounding. An example is (0.06, 0.08) on the edge 0.1. */
static inline double squared_edge(double frequency)
{
    return frequency * fabs(frequency) * (1 + 1e-14);
}

static inline struct filter filter_of(const struct sb_mode_step *step, struct sb_grid modes)
{
    const struct sb_filter *given = (const struct sb_filter *)step->arguments;
    struct filter arguments = {
        modes,
        {1.0 / given->length[0], 1.0 / given->length[1], 1.0 / given->length[2]},
        given->scale,
        -2 * M_PI * M_PI * given->sigma * given->sigma,
        squared_edge(given->above),
        squared_edge(given->upto),
        given->response,
    };
    return arguments;
}

SB_POINT float gaussian_single(double decay, double square)
{
    return sb_exp_nonpositive((float)(decay * square));
}

SB_POINT double gaussian_double(double decay, double square)
{
    return decay == 0 ? 1 : exp(decay * square);
}

#endif

SB_POINT sb_real SB_NAME(gain_at)(const struct filter *a, int x, int y, int z)
{
    const struct sb_grid *grid = &a->grid;
    double fx = sb_grid_wave(grid, 0, x) * a->unit[0], fy = sb_grid_wave(grid, 1, y) * a->unit[1];
    double fz = (grid->first[2] + z) * a->unit[2], square = fx * fx + (fy * fy + fz * fz);
    bool passes = (square > a->above) & (square <= a->upto);
    return (passes ? (sb_real)a->scale : 0) * SB_NAME(gaussian)(a->decay, square);
}

SB_POINT void SB_NAME(filter_at)(const struct filter *a, int64_t plane, int y, int z)
{
    sb_real *mode = (sb_real *)a->grid.data + 2 * sb_grid_index(&a->grid, plane, y, z);
    sb_real re = mode[0], im = mode[1];
    sb_real gain = SB_NAME(gain_at)(a, (int)(plane % a->grid.count[0]), y, z);
    mode[0] = gain * re;
    mode[1] = gain * im;
}
SB_GRID_KERNEL(filter)

SB_POINT void SB_NAME(respond_at)(const struct filter *a, int64_t plane, int y, int z)
{
    int x = (int)(plane % a->grid.count[0]);
    const sb_real *response = (const sb_real *)a->response + 2 * sb_grid_index(&a->grid, x, y, z);
    sb_real *mode = (sb_real *)a->grid.data + 2 * sb_grid_index(&a->grid, plane, y, z);
    sb_real re = response[0] * mode[0] - response[1] * mode[1];
    sb_real im = response[0] * mode[1] + response[1] * mode[0];
    sb_real gain = SB_NAME(gain_at)(a, x, y, z);
    mode[0] = gain * re;
    mode[1] = gain * im;
}
SB_GRID_KERNEL_OF(filter, respond)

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
