/* Makes the modes of one component of a displacement from the modes of its sources (see
 * sources.h). */
#ifndef SB_GRADIENT_H
#define SB_GRADIENT_H

#include "kernels/base/device.h"

enum { SB_MOST_GRADIENT_TERMS = 3 };

/* A mode of the result is a sum over the terms. Each term is i (vector . m) / m^2 times the mode of
 * the term's source, where m is the wave vector in whole numbers. The zero mode and the Nyquist
 * planes are 0. The sources are laid out like the step's grid. */
struct sb_gradient {
    int terms; /* 1 or 3. */
    const void *sources[SB_MOST_GRADIENT_TERMS];
    float vectors[SB_MOST_GRADIENT_TERMS][3];
};

/* Returns the step, which goes before an inverse transform. It keeps a pointer to `gradient`. */
struct sb_mode_step sb_gradient_step(const struct sb_gradient *gradient);

#endif
