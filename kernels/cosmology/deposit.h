/* Moves the particles of a fine lattice by a displacement field on a coarse grid, and deposits
 * their masses on that grid with cloud-in-cell weights. Each particle moves with its nearest coarse
 * cell.
 *
 * Masses are added as integers, so the result does not depend on the order of the additions. */
#ifndef SB_DEPOSIT_H
#define SB_DEPOSIT_H

#include "kernels/base/grid.h"
#include "kernels/deposit/records.h"

/* The particles of one coarse cell reach this many cells along each axis. */
enum { SB_DEPOSIT_REACH = 3 };

struct sb_deposit {
    /* The coarse cells whose particles this rank holds. Its `data` is not used. */
    struct sb_grid grid;
    const float *first[3];  /* The first-order displacements of those cells, without padding. */
    const float *second[3]; /* The second-order displacements, which may be NULL. */
    double first_factor, second_factor; /* They convert the displacements to coarse cells. */

    /* The density contrast of each particle, without padding. Along x the array starts at
     * sb_first_particle(grid.first[0]), and along y at `rows.first`. A row before `rows.first`
     * wraps round, and is one period later in the array. */
    const float *contrast;
    struct sb_range rows;
    int fine_length[3];
    double growth;  /* A particle's mass is 1 + growth * contrast. */
    double quantum; /* This much mass counts as 1 in the integer sums. */

    struct sb_range movers[2]; /* The held cells along x and y whose particles are deposited. */
    struct sb_mass_sums sums;  /* The sums of the held cells, without ghost cells. */
    bool only_lists; /* Only the list is made, and the masses for the held cells are left out. */

    /* The list gets the masses for the cells of other ranks. `*listed` counts them all, even those
     * beyond `list_room`, which are not stored. */
    struct sb_cell_mass *list;
    int64_t list_room, *listed;
};

/* Returns the first particle along an axis whose nearest coarse cell is `cell`. The particles of
 * cell 0 start at a negative index, which wraps round the box. */
SB_POINT int64_t sb_first_particle(int64_t cell, int64_t fine_length, int64_t coarse_length)
{
    int64_t unwrapped = (2 * (cell + coarse_length) - 1) * fine_length;
    return (unwrapped + 2 * coarse_length - 1) / (2 * coarse_length) - fine_length;
}

/* Runs in the queue SB_COMPUTE. */
void sb_deposit_particles(const struct sb_device *device, const struct sb_deposit *deposit);

#endif
