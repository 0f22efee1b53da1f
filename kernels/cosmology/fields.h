/* Kernels for cosmological fields in real space, in single precision. They run in the queue
 * SB_COMPUTE. */
#ifndef SB_FIELDS_H
#define SB_FIELDS_H

#include "kernels/base/device.h"
#include "kernels/base/grid.h"

/* Sets result = earlier + weight * field^2. All three arrays are laid out like the field. `earlier`
 * may be NULL, and `result` may be the same array as either of the others. */
void sb_add_square(const struct sb_device *device, struct sb_grid field, float weight,
                   const void *earlier, void *result);

/* Fills each plane of `coarse` by sampling the same plane of `fine` along y and z. `fine` must hold
 * the same planes as `coarse`, and all the rows that are sampled. */
void sb_sample_planes(const struct sb_device *device, struct sb_grid coarse, struct sb_grid fine);

/* Sets field = factor * masses - 1. Each plane of `masses` has `rows` rows without padding. */
void sb_masses_to_contrast(const struct sb_device *device, struct sb_grid field,
                           const int64_t *masses, int rows, double factor);

#endif
