/* The check that a fit follows the sample, and not a pattern that stays put: uneven light, hot
 * pixels, dust, or the stripes of a sensor. */
#ifndef SB_FIXED_PATTERN_H
#define SB_FIXED_PATTERN_H

#include "kernels/dic/cleaning.h"
#include "src/methods/dic/fit.h"

struct sb_pattern_check {
    bool has_room;           /* The memory allows for cleaned images. */
    struct sb_fitter fitter; /* Has the cleaned reference. */
    float *cleaned;          /* This and the next are on the device. */
    struct sb_pattern_sums *sums;
};

/* `plain` has been placed, and lends the check its memory. The caller places `sums`, which has an
 * entry for each row of each frame's window. */
void sb_place_pattern_check(struct sb_pattern_check *check, const struct sb_fitter *plain,
                            int64_t frames, struct sb_arena *arena);

/* Returns whether images can be cleaned. It may overwrite the frames in the pyramid. */
bool sb_prepare_cleaning(const struct sb_pattern_check *check, const struct sb_fitter *plain);

/* What the check takes on the host for each frame, beside sb_descent_bytes(). */
int64_t sb_pattern_check_bytes(const struct sb_reference *reference);

/* Corrects or unsettles each fit that a fixed pattern has misled, and sets its `is_cleaned` or
 * `is_pulled`. The pyramid holds the plain frames before and after. */
void sb_check_for_patterns(const struct sb_pattern_check *check, const struct sb_fitter *plain,
                           const float *frames, struct sb_fit *fits);

#endif
