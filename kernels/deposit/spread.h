/* Adds records (see records.h) to the sums of the rank that owns their cells. Both functions run in
 * the queue SB_COMPUTE. */
#ifndef SB_SPREAD_H
#define SB_SPREAD_H

#include "kernels/deposit/records.h"

/* The records of fewer than 2^28 particles, and the sums to which they are added. On an axis that
 * is split between ranks, the sums need order - 1 ghost cells, and one more if `is_moved`. */
struct sb_spread {
    struct sb_mass_sums sums;
    struct sb_clouds clouds;
    bool is_moved; /* The particles are moved by half a cell along each axis, for interlacing. */
    const uint64_t *records;
    int64_t count;
};

void sb_spread_particles(const struct sb_device *device, const struct sb_spread *spread);

void sb_add_cell_masses(const struct sb_device *device, struct sb_mass_sums sums,
                        const struct sb_cell_mass *records, int64_t count);

#endif
