/* Sums the spectrum of a real field with square cells over spherical shells.
 *
 * k is in units of the fundamental wave number of the longest side. Shell j holds the modes of the
 * full spectrum whose |k| rounds to j. Halves round up, and integer arithmetic decides the close
 * cases exactly. */
#ifndef SB_SHELLS_H
#define SB_SHELLS_H

#include "kernels/base/device.h"
#include "kernels/base/grid.h"

/* The sums of one shell. The number of modes is a double, which is exact up to 2^53. */
struct sb_shell {
    double power, k, modes;
};

/* Returns the number of copies of the shells. Threads add into different copies, so that they need
 * not wait for each other. A copy is laid out as [power, k, modes][shells], because a GPU adds to
 * neighbouring words at once. */
int sb_shell_copies(const struct sb_device *device);

struct sb_shell_sums {
    double *copies;
    int64_t count;
};

/* Returns the step that adds the held modes to shells 1 to `count` in the copies. The rank must
 * hold all of x. The step keeps a pointer to `sums`. */
struct sb_mode_step sb_shell_step(enum sb_precision precision, const struct sb_shell_sums *sums);

#endif
