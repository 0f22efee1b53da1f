/* The noise of each pixel along time, from the differences between consecutive frames. Signal must
 * not count as noise, so a pixel's step and its few largest other differences are kept apart until
 * the caller has judged them. */
#ifndef SB_SWITCHING_NOISE_H
#define SB_SWITCHING_NOISE_H

#include "src/methods/switching/sample.h"
#include "src/run/owner.h"

/* A shorter stack has too few frames beside a step to show its noise. */
enum { SB_FEWEST_FRAMES_FOR_NOISE = 5 };

/* How many jumps of a pixel can be left out, besides its step and the jumps of the whole frame. */
enum { SB_MOST_JUMPS = 4 };

struct sb_differences {
    double calm_squares, step_squares; /* The sums for what is surely noise, and for the step. */
    float largest[SB_MOST_JUMPS];      /* The magnitudes that may be jumps, in falling order. */
    uint8_t jumps;                     /* How many of those are left out of the variance. */
    bool is_step_noise;                /* Whether the step counts in the variance. */
    uint8_t step_terms;
};

struct sb_noise {
    struct sb_sample sample;
    struct sb_differences *differences;
    int terms;         /* The differences of each pixel, noise or not. */
    double *means;     /* The brightness of each pixel. */
    double *variances; /* Of one frame, for each pixel. NaN where the map has no frame. */
    double freedom;    /* The degrees of freedom of a variance, on average. */
    /* How many times more the change between two windows scatters than independent frames would
     * make it. At least 1. */
    double slow_factor;
    /* The height that a steady drift, such as bleaching, gives a pixel whose variance is 1. */
    double drift;
};

/* The host memory that the measurement takes. */
int64_t sb_noise_bytes(const struct sb_stack *stack);

/* For the rank that has the map. The variances leave out all that may be signal. The owner gets the
 * result. Reading may refuse, so sb_agree() must follow. */
struct sb_noise sb_measure_noise(struct sb_owner *owner, const struct sb_switching *switching);

/* Sets the variances and their freedom, after `jumps` or `is_step_noise` have changed. */
void sb_update_variances(struct sb_noise *noise);

/* Sets the slow factor and the drift, from the frames between the jumps. */
void sb_measure_slow_noise(struct sb_noise *noise);

#endif
