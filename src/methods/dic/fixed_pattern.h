/* Checks that a fit follows the sample, and not a fixed pattern. A fixed pattern stays in place
 * while the sample moves. Examples are uneven light, hot pixels, dust, and the stripes of a sensor.
 *
 * The check compares fits of the plain images, which are the original ones, with fits of cleaned
 * images, from which sb_clean_frames() has removed the usual patterns. */
#ifndef SB_FIXED_PATTERN_H
#define SB_FIXED_PATTERN_H

#include "kernels/base/arena.h"
#include "kernels/dic/cleaning.h"
#include "src/methods/dic/fit.h"

struct sb_pattern_check {
    bool has_room;           /* There is enough memory for cleaned images. */
    struct sb_fitter fitter; /* This fitter uses the cleaned reference. */
    float *cleaned;          /* This and the next are on the device. */
    struct sb_pattern_sums *sums;
};

/* Takes the check's device arrays from the arena. sb_place_fitter() must have been called for
 * `plain`, because the check shares that fitter's memory. The caller provides `sums`, which has an
 * entry for each row of each frame's window. */
void sb_place_pattern_check(struct sb_pattern_check *check, const struct sb_fitter *plain,
                            int64_t frames, struct sb_arena *arena);

/* Returns whether images can be cleaned. It may overwrite the frames in the pyramid. */
bool sb_prepare_cleaning(const struct sb_pattern_check *check, const struct sb_fitter *plain);

/* Returns the host memory that the check needs for each frame, in addition to
 * sb_descent_bytes(). */
int64_t sb_pattern_check_bytes(const struct sb_reference *reference);

/* Finds the fits that a fixed pattern has misled. Each is corrected or loses `has_settled`, and
 * gets `is_cleaned` or `is_pulled`. The pyramid holds the plain frames both before and after the
 * call. */
void sb_check_for_patterns(const struct sb_pattern_check *check, const struct sb_fitter *plain,
                           const float *frames, struct sb_fit *fits);

#endif
