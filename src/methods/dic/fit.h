/* The fit of whole frames. The device sums over the pixels, and the host takes the steps. */
#ifndef SB_FIT_H
#define SB_FIT_H

#include "kernels/dic/regress.h"
#include "src/methods/dic/reference.h"

struct sb_fit {
    double modes[SB_MOST_MOTIONS]; /* In the pixels of level 0. */
    double offset;
    struct sb_regression found; /* At the last step. */
    double searched[2]; /* The shift that the search shows; NaN if the frame is not finite. */
    bool has_settled;
    bool is_cleaned; /* A fixed pattern misleads the plain frame, so the cleaned one is trusted. */
    bool is_doubted; /* It leaves so much unexplained that there may be a pattern. */
    bool is_pulled;  /* The whole of its residual shows a second motion. */
    bool is_idle;    /* It is not to be refined. */
};

/* A block's frames, whose pyramid has been built. */
struct sb_fitter {
    const struct sb_device *device;
    struct sb_reference *reference;
    int64_t frames;
    struct sb_warp *warps; /* This and the next three are on the device. */
    struct sb_lighting *lightings;
    float *work;
    double *grams;
};

void sb_place_fitter(struct sb_fitter *fitter, int64_t frames, struct sb_arena *arena);

/* What refining takes for each frame. */
int64_t sb_refining_bytes(const struct sb_reference *reference);

struct sb_warp sb_warp_of(const struct sb_reference *reference, int level, const struct sb_fit *fit,
                          int64_t frame);

/* The mean u and v over the mask. */
void sb_mean_shift(const struct sb_reference *reference, const struct sb_fit *fit, double *shift);

/* The root-mean-square distance in pixels over the mask. */
double sb_fit_distance(const struct sb_reference *reference, const struct sb_fit *one,
                       const struct sb_fit *other);

/* Copies the warp and the lighting of each fit to the fitter's device. The warp of an idle fit has
 * an offset of NaN. */
void sb_send_fits(const struct sb_fitter *fitter, int level, const struct sb_fit *fits);

/* Sets `found` for each fit that is not idle, and does not move it. */
void sb_assess_fits(const struct sb_fitter *fitter, int level, struct sb_fit *fits);

/* Takes steps at one level until each fit has settled or has failed. */
void sb_refine_fits(const struct sb_fitter *fitter, int level, struct sb_fit *fits);

#endif
