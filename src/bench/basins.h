/* Checks every pixel of a watershed against its definition, on the host. */
#ifndef SB_BENCH_BASINS_H
#define SB_BENCH_BASINS_H

#include "src/methods/watershed/flood.h"

/* 0 if the own rows of a frame of floats are right, and else 1. The whole frame should have `count`
 * basins. Halos must have their owners' levels and labels. */
double sb_basins_error(const struct sb_watershed *watershed, const struct sb_device *device,
                       const struct sb_relief *relief, int frame, int64_t count);

#endif
