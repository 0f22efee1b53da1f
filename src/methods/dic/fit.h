/* Refines the fits of whole frames by Gauss-Newton steps. The device sums over the pixels, and the
 * host solves for the steps. */
#ifndef SB_FIT_H
#define SB_FIT_H

#include "kernels/base/arena.h"
#include "kernels/dic/regress.h"
#include "src/methods/dic/reference.h"

struct sb_fit {
    /* The amplitude of each mode (see motions.h), in the pixels of level 0. */
    double modes[SB_MOST_MOTIONS];
    double offset;
    struct sb_regression found; /* The result of the regression at the last step. */
    double searched[2]; /* The shift that search.h has found, or NaN if the frame is not finite. */
    /* The steps have converged. */
    bool has_settled;
    /* A fixed pattern misleads the fit of the original frame, so the fit of the cleaned frame is
     * used. See fixed_pattern.h. */
    bool is_cleaned;
    bool is_doubted; /* The fit leaves so much unexplained that there may be a pattern. */
    bool is_pulled;  /* All parts of the residual show a second motion (see second_motion.h). */
    bool is_idle;    /* The fit is to be skipped, and not refined. */
};

/* The state for fitting the frames of one block. Their pyramid must have been built. */
struct sb_fitter {
    const struct sb_device *device;
    struct sb_reference *reference;
    int64_t frames;
    struct sb_warp *warps; /* This and the next three are on the device. */
    struct sb_lighting *lightings;
    float *work;
    double *grams;
};

/* Takes the fitter's device arrays from the arena. */
void sb_place_fitter(struct sb_fitter *fitter, int64_t frames, struct sb_arena *arena);

/* Returns the memory that sb_refine_fits() needs for each frame. */
int64_t sb_refining_bytes(const struct sb_reference *reference);

struct sb_warp sb_warp_of(const struct sb_reference *reference, int level, const struct sb_fit *fit,
                          int64_t frame);

/* Sets `shift` to the fit's mean u and v over the mask. */
void sb_mean_shift(const struct sb_reference *reference, const struct sb_fit *fit, double *shift);

/* Returns the root-mean-square distance between two fits over the mask, in pixels. */
double sb_fit_distance(const struct sb_reference *reference, const struct sb_fit *one,
                       const struct sb_fit *other);

/* Copies the warp and the lighting of each fit to the fitter's device. The warp of an idle fit has
 * an offset of NaN. */
void sb_send_fits(const struct sb_fitter *fitter, int level, const struct sb_fit *fits);

/* Sets `found` for each fit that is not idle, without taking a step. */
void sb_assess_fits(const struct sb_fitter *fitter, int level, struct sb_fit *fits);

/* Takes steps at one level until each fit has settled or has failed. */
void sb_refine_fits(const struct sb_fitter *fitter, int level, struct sb_fit *fits);

#endif
