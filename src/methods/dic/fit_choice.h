/* Decides whether a fixed pattern has misled the fit of one frame, and chooses the fit to report.
 * fixed_pattern.c takes the measurements, and its header explains plain and cleaned images.
 *
 * Rest means no displacement. The mismatch of a fit is 1 minus its correlation. */
#ifndef SB_DIC_FIT_CHOICE_H
#define SB_DIC_FIT_CHOICE_H

#include "src/methods/dic/second_motion.h"

/* The fits of one frame that are compared. */
enum sb_candidate {
    SB_PLAIN_FIT,
    SB_CLEANED_FIT,
    SB_SHORTENED_FIT,    /* The cleaned fit, moved a little towards rest. */
    SB_COARSE_FIT,       /* The cleaned fit, refined at the coarse level. */
    SB_PLAIN_COARSE_FIT, /* The plain fit, refined at the coarse level. */
    SB_REST_FIT,
    SB_CANDIDATES,
};

/* How well a candidate matches the plain or the cleaned images, at one level. */
struct sb_match {
    double zncc;
    /* The evidence for a pattern, which is the correlation between the two differences of struct
     * sb_pattern_sums. */
    double evidence;
    double residual; /* The mean square of the residual. */
};

/* All that has been measured of one frame. In `plain` and `cleaned`, the last index is 0 for level
 * 0, and 1 for the coarse level. */
struct sb_findings {
    const struct sb_reference *reference;
    int coarse_level;
    const struct sb_fit *fits[SB_CANDIDATES];
    struct sb_match plain[SB_CANDIDATES][2], cleaned[SB_CANDIDATES][2];
    struct sb_second_motion second; /* The second motion in the plain fit's residual. */
    bool has_cleaned_fits;
    double asymmetry; /* The result of sb_search_asymmetry(), if the cleaned fit is near rest. */
};

/* Returns whether the plain fit explains so much of the mismatch at rest that no pattern can be
 * holding it back. This test needs only the plain fit and the match at rest. */
bool sb_explains_change(const struct sb_findings *own);

/* Returns whether the plain fit's residual gives no reason to clean the images. This test needs
 * only the plain images. */
bool sb_leaves_no_sign(const struct sb_findings *own);

/* Returns whether the cleaned fits confirm the plain one. This test needs only the fits and the
 * asymmetry. */
bool sb_is_confirmed(const struct sb_findings *own);

/* Returns the fit to report. If a pattern has misled the plain fit, the result has `is_cleaned`.
 * The result then has `has_settled` only if cleaning has corrected the fit. */
struct sb_fit sb_choose_fit(const struct sb_findings *own);

/* Returns whether the frame may be at rest, so that the second motion merely leads back from a fit
 * that is slightly off. */
bool sb_may_be_at_rest(const struct sb_findings *own);

/* Says whether a second motion has pulled the plain fit away from the true motion, supposing that
 * the second motion turns out to be in all parts of the frame. */
enum sb_pull { SB_NOT_PULLED, SB_MAYBE_PULLED, SB_PULLED };
enum sb_pull sb_pull_on(const struct sb_findings *own);

#endif
