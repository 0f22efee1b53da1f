/* How the noise of a pixel depends on its brightness. A camera's variance is the sum of a constant,
 * of shot noise that grows with the light, and of flicker that grows with its square. */
#ifndef SB_SWITCHING_LIGHT_H
#define SB_SWITCHING_LIGHT_H

#include "src/methods/switching/noise.h"

enum { SB_LIGHT_TERMS = 3 };

/* A parabola between two brightnesses, and constant beyond them. Its weights are those of
 * Bernstein's polynomials, so it is positive if they are. */
struct sb_light_curve {
    double darkest, brightest;
    double weights[SB_LIGHT_TERMS];
};

/* The curve that is 1 everywhere. */
struct sb_light_curve sb_flat_light_curve(void);

/* The likeliest curve for the pixels that have noise. It is flat if they are all equally bright. */
struct sb_light_curve sb_fit_light_curve(const struct sb_noise *noise, int64_t pixels);

double sb_variance_in_light(const struct sb_light_curve *curve, double brightness);

#endif
