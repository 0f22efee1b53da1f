/* Makes the spectra of cosmological fields, in single precision. The kernels run in the queue
 * SB_COMPUTE.
 *
 * A wave vector k is in units of the fundamental wave number along x, and q is the square of k. */
#ifndef SB_MODES_H
#define SB_MODES_H

#include "kernels/base/device.h"
#include "kernels/base/grid.h"

/* A radial function depends only on q. It is tabulated at the floats whose mantissas have only this
 * many leading bits. So the table has the same nodes at any resolution, and a look-up needs no
 * logarithm. */
enum { SB_RADIAL_BITS = 9, SB_RADIAL_SHIFT = 23 - SB_RADIAL_BITS };

struct sb_radial {
    const float *values; /* On the device. */
    float least;         /* The q of values[0]. Only the zero mode has a smaller q. */
    float cutoff;        /* Beyond this q the function is 0. */
    float at_zero;
};

/* A gain is the factor of a mode. It is the radial function times (constant + the sum of tensor[ab]
 * ka kb / q + i vector . k / q). */
struct sb_gain {
    struct sb_radial radial;
    float constant;
    float tensor[6]; /* xx, yy, zz, xy, xz, yz */
    float vector[3];
};

/* The source of the modes is the spectrum `stored`. If `stored.data` is NULL, the source is the
 * generator of random.h, and the modes on the Nyquist planes are 0. */
struct sb_mode_source {
    struct sb_grid stored;
    uint64_t seed;
    /* If it is not 0, all random modes have modulus 1. */
    int fixed;
};

/* Sets `modes` to the gain times the source. A stored source must hold all those modes, and may be
 * the same array as `modes`.
 *
 * A stored source may be r times as long along x. Each mode of the result is then the sum of its r
 * aliases, which are the modes whose x indices are the same modulo the shorter length. That gives
 * the spectrum of every r-th plane of the field. */
void sb_make_modes(const struct sb_device *device, struct sb_grid modes,
                   const struct sb_mode_source *source, const struct sb_gain *gain);

struct sb_mode_recipe {
    struct sb_mode_source source;
    struct sb_gain gain;
};

/* Returns a step that does the same before an inverse transform. It keeps a pointer to `recipe`. */
struct sb_mode_step sb_mode_making_step(const struct sb_mode_recipe *recipe);

enum { SB_FOLDED_FIELDS = 4 };

/* Folding gives the spectra of a density and its three displacements, sampled at every `ratio`-th
 * cell of a finer box. That box is never stored. Each mode is the sum of its aliases, which come
 * straight from the generator. */
struct sb_fold {
    struct sb_grid grid; /* The rank's part of the sampled spectra. Its `data` is not used. */
    void *fields[SB_FOLDED_FIELDS]; /* NULL for one that is not wanted. */
    int ratio;
    uint64_t seed;
    int fixed;
    struct sb_radial radial;
    float density_factor, displacement_factor;
};

void sb_fold_modes(const struct sb_device *device, const struct sb_fold *fold);

#endif
