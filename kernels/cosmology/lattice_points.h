/* The kernels of lattice.h. Here `grid` has one plane for each row of particles. The lattice has
 * terms for all three orders, and the orders that it does not really have get the weight 0. */
#include <math.h>

struct lattice_rows {
    struct sb_grid grid;
    struct sb_displacements lattice;
    struct sb_particle_scales scales;
    int first_row;
};

struct lattice_site {
    int cell[3];
    int64_t in_terms, in_result;
};

SB_POINT struct lattice_site site_at(const struct lattice_rows *a, int64_t plane, int z)
{
    const struct sb_grid *held = &a->lattice.grid;
    int row = a->first_row + (int)plane;
    struct lattice_site site = {
        {held->first[0] + row / held->count[1], held->first[1] + row % held->count[1], z},
        row * held->pitch + z,
        plane * a->grid.pitch + z};
    return site;
}

SB_POINT double sum_of_terms(const struct sb_displacements *lattice, const double *weights,
                             int axis, int64_t at)
{
    return weights[0] * lattice->terms[0][axis][at] + weights[1] * lattice->terms[1][axis][at] +
           weights[2] * lattice->terms[2][axis][at];
}

/* Rounding can leave a position just outside the box. Such a position becomes 0, which is the box's
 * face. */
SB_POINT void lattice_positions_at(const struct lattice_rows *a, int64_t plane, int y, int z)
{
    (void)y;
    struct lattice_site site = site_at(a, plane, z);
    double length = a->scales.box_len, spacing = length / a->grid.count[2], per_length = 1 / length;
    double positions[3];
    SB_UNROLLED
    for (int axis = 0; axis < 3; axis++) {
        double x = site.cell[axis] * spacing +
                   sum_of_terms(&a->lattice, a->scales.position_weights, axis, site.in_terms);
        x -= length * floor(x * per_length);
        positions[axis] = ((x < 0) | (x >= length)) ? 0 : x;
    }
    SB_UNROLLED
    for (int axis = 0; axis < 3; axis++)
        ((double *)a->grid.data)[3 * site.in_result + axis] = positions[axis];
}
SB_GRID_KERNEL_OF(lattice_rows, lattice_positions)

SB_POINT void lattice_velocities_at(const struct lattice_rows *a, int64_t plane, int y, int z)
{
    (void)y;
    struct lattice_site site = site_at(a, plane, z);
    float velocities[3];
    SB_UNROLLED
    for (int axis = 0; axis < 3; axis++)
        velocities[axis] =
            (float)sum_of_terms(&a->lattice, a->scales.velocity_weights, axis, site.in_terms);
    SB_UNROLLED
    for (int axis = 0; axis < 3; axis++)
        ((float *)a->grid.data)[3 * site.in_result + axis] = velocities[axis];
}
SB_GRID_KERNEL_OF(lattice_rows, lattice_velocities)

SB_POINT void lattice_identifiers_at(const struct lattice_rows *a, int64_t plane, int y, int z)
{
    (void)y;
    struct lattice_site site = site_at(a, plane, z);
    int64_t side = a->grid.count[2];
    ((int64_t *)a->grid.data)[site.in_result] = (site.cell[0] * side + site.cell[1]) * side + z;
}
SB_GRID_KERNEL_OF(lattice_rows, lattice_identifiers)

SB_POINT void lattice_masses_at(const struct lattice_rows *a, int64_t plane, int y, int z)
{
    ((float *)a->grid.data)[sb_grid_index(&a->grid, plane, y, z)] = (float)a->scales.mass;
}
SB_GRID_KERNEL_OF(lattice_rows, lattice_masses)
