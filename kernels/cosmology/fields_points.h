/* The kernels of fields.h. */
#include <math.h>

struct add_square {
    struct sb_grid grid;
    float weight;
    const float *earlier;
    float *result;
};

SB_POINT void add_square_at(const struct add_square *a, int64_t x, int y, int z)
{
    int64_t i = sb_grid_index(&a->grid, x, y, z);
    float value = ((const float *)a->grid.data)[i];
    a->result[i] = (a->earlier ? a->earlier[i] : 0) + a->weight * value * value;
}
SB_GRID_KERNEL(add_square)

struct sample {
    struct sb_grid grid, fine;
};

SB_POINT void sample_at(const struct sample *a, int64_t x, int y, int z)
{
    int fine_y = (int)sb_sampled_cell(y, a->fine.length[1], a->grid.length[1]);
    int fine_z = (int)sb_sampled_cell(z, a->fine.length[2], a->grid.length[2]);
    ((float *)a->grid.data)[sb_grid_index(&a->grid, x, y, z)] =
        ((const float *)a->fine.data)[sb_grid_index(&a->fine, x, fine_y, fine_z)];
}
SB_GRID_KERNEL(sample)

/* The particles of a coarse cell lie within one cell's width and move together. So along each axis
 * they reach three cells, and their masses can be summed before anything is deposited. That is done
 * in double, for a contrast of 1e-3 is what is left of these sums after 1 is taken away. */
enum { REACH = 3 };

struct flight {
    int first, end; /* The particles. */
    int target;     /* The first of the cells that they reach, not yet wrapped but not negative. */
    double start, step; /* Their positions, from the target. */
};

SB_POINT struct flight flight_along(const struct sb_deposit *a, int axis, int cell, int64_t index)
{
    int cells = a->grid.length[axis], particles = a->fine_length[axis];
    double move = a->first_factor * a->first[axis][index];
    if (a->second[axis])
        move += a->second_factor * a->second[axis][index];
    move = fabs(move) < cells ? move : fmod(move, (double)cells);
    double whole = floor(move - 0.5), step = (double)cells / particles;

    struct flight flight;
    flight.first = (int)sb_first_particle(cell, particles, cells);
    flight.end = (int)sb_first_particle(cell + 1, particles, cells);
    flight.target = (cell + (int)whole + 2 * cells) % cells;
    flight.start = flight.first * step - cell + move - whole;
    flight.step = step;
    return flight;
}

/* Shares `count` masses among the three cells that a particle's position decides. */
SB_POINT void share_out(struct flight flight, int particle, const double *masses, int count,
                        double *shares)
{
    double position = flight.start + (particle - flight.first) * flight.step;
    double low = position < 1 ? 1 - position : 0, high = position > 1 ? position - 1 : 0;
    for (int i = 0; i < count; i++) {
        shares[i] += low * masses[i];
        shares[count + i] += (1 - low - high) * masses[i];
        shares[2 * count + i] += high * masses[i];
    }
}

SB_POINT void sum_cell(const struct sb_deposit *a, const struct flight flights[3], double *cube)
{
    const int *length = a->fine_length;
    int64_t first_plane = sb_first_particle(a->grid.first[0], length[0], a->grid.length[0]);
    for (int x = flights[0].first; x < flights[0].end; x++) {
        double square[REACH * REACH] = {0};
        for (int y = flights[1].first; y < flights[1].end; y++) {
            int64_t row = (x - first_plane) * length[1] + (y < 0 ? y + length[1] : y);
            double line[REACH] = {0};
            for (int z = flights[2].first; z < flights[2].end; z++) {
                double mass =
                    1 + a->growth * a->contrast[row * length[2] + (z < 0 ? z + length[2] : z)];
                share_out(flights[2], z, &mass, 1, line);
            }
            share_out(flights[1], y, line, REACH, square);
        }
        share_out(flights[0], x, square, REACH * REACH, cube);
    }
}

SB_DEVICE_POINT void sb_deposit_at(const struct sb_deposit *a, int64_t x, int y, int z)
{
    const int *cells = a->grid.length;
    int64_t index = (x * cells[1] + y) * cells[2] + z;
    struct flight flights[3];
    flights[0] = flight_along(a, 0, a->grid.first[0] + (int)x, index);
    int64_t planes[REACH];
    bool lands = false;
    for (int i = 0; i < REACH; i++) {
        planes[i] = (flights[0].target + i) % cells[0] - a->planes.first;
        planes[i] = planes[i] < a->planes.count ? planes[i] : -1;
        lands |= planes[i] >= 0;
    }
    if (!lands)
        return;

    flights[1] = flight_along(a, 1, y, index);
    flights[2] = flight_along(a, 2, z, index);
    double cube[REACH * REACH * REACH] = {0};
    sum_cell(a, flights, cube);
    double per_quantum = 1 / a->quantum;
    for (int i = 0; i < REACH * REACH * REACH; i++) {
        int64_t plane = planes[i / (REACH * REACH)];
        int to_y = (flights[1].target + i / REACH % REACH) % cells[1];
        int to_z = (flights[2].target + i % REACH) % cells[2];
        if (plane >= 0 && cube[i] != 0)
            sb_add_atomically(&a->masses[(plane * cells[1] + to_y) * cells[2] + to_z],
                              llrint(cube[i] * per_quantum));
    }
}
SB_SCATTER_KERNEL(sb_deposit)

struct to_contrast {
    struct sb_grid grid;
    const int64_t *masses;
    double factor;
};

SB_POINT void to_contrast_at(const struct to_contrast *a, int64_t x, int y, int z)
{
    int64_t mass = a->masses[(x * a->grid.count[1] + y) * a->grid.count[2] + z];
    ((float *)a->grid.data)[sb_grid_index(&a->grid, x, y, z)] =
        (float)((double)mass * a->factor - 1);
}
SB_GRID_KERNEL(to_contrast)
