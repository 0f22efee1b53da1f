/* The noise of each pixel along time, measured on a sample of the frames. One rank reads the sample
 * on the host, so the result depends neither on the ranks nor on the device. */
#ifndef SB_SWITCHING_NOISE_H
#define SB_SWITCHING_NOISE_H

#include "src/switching/search.h"

/* A shorter stack has too few frames beside a step to show its noise. */
enum { SB_FEWEST_FRAMES_FOR_NOISE = 5 };

struct sb_noise {
    double *means;           /* The brightness of each pixel. */
    double *variances;       /* Of one frame, for each pixel. NaN where the map has no frame. */
    double *whole_variances; /* The same, if the pixel's step is counted as noise too. */
    double freedom, whole_freedom; /* The degrees of freedom of each variance of the two kinds. */
    /* How many times more the change between two windows scatters than independent frames would
     * make it. At least 1. */
    double slow_factor;
    /* The height that a steady drift, such as bleaching, gives a pixel whose variance is 1. */
    double drift;
};

/* The host memory that the measurement takes. */
int64_t sb_noise_bytes(const struct sb_stack *stack);

/* For the rank that has the map, whose steps are left out of the noise. The job owns the result.
 * Reading may refuse, so sb_agree() must follow. */
struct sb_noise sb_measure_noise(struct sb_job *job, const struct sb_switching *switching);

#endif
