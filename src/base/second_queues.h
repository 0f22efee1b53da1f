/* Short work on the GPU that does not go through the step's own queues.
 *
 * A stream's reading and writing threads both need the GPU while a third thread fills the step's
 * queues. The functions here therefore use sb_second_queues(). Any thread may call them, none is
 * collective, and each has finished its work when it returns. */
#ifndef SB_SECOND_QUEUES_H
#define SB_SECOND_QUEUES_H

#include "kernels/base/device.h"

/* Makes a copy. Unless `involves_gpu` is set, both sides must be in host memory. */
void sb_copy_in_second_queues(struct sb_copy copy, bool involves_gpu);

/* Returns the largest modulus of the real and imaginary parts of numbers in the GPU's memory, or
 * infinity if any is not finite. The work on them must have ended. */
double sb_largest_on_gpu(struct sb_number number, const void *data, int64_t count);

#endif
