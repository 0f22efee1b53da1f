/* The lowest and the highest of some numbers, found on the device that has them. */
#ifndef SB_EXTENT_H
#define SB_EXTENT_H

#include "kernels/deposit/sort.h"
#include "kernels/deposit/tuning.h"

struct sb_extent {
    double lowest, highest;
};

#define SB_EXTENT_SCRATCH_BYTES (SB_EXTENT_BLOCKS * (int64_t)sizeof(struct sb_extent))

/* Widens the extent so that it includes `count` finite numbers. The scratch memory is on the
 * device. This function waits for the device. */
void sb_extend(const struct sb_device *device, struct sb_extent *extent, struct sb_reals_at reals,
               int64_t count, void *scratch);

#endif
