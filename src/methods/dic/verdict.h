/* Whether a fixed pattern has misled the fit of one frame, judged from what has been measured. */
#ifndef SB_DIC_VERDICT_H
#define SB_DIC_VERDICT_H

#include "src/methods/dic/second_motion.h"

/* The fits that a frame's verdict rests on. */
enum sb_candidate {
    SB_PLAIN_FIT,
    SB_CLEANED_FIT,
    SB_SHORTENED_FIT,    /* The cleaned one, pulled a little towards rest. */
    SB_COARSE_FIT,       /* The cleaned one, refined at the coarse level. */
    SB_PLAIN_COARSE_FIT, /* The plain one, refined at the coarse level. */
    SB_REST_FIT,
    SB_CANDIDATES,
};

/* How a candidate fits some images at one level. */
struct sb_match {
    double zncc;
    double evidence; /* The correlation between the two differences of struct sb_pattern_sums. */
    double residual; /* Its mean square. */
};

/* What has been measured of one frame. Each pair is for level 0 and the coarse level. */
struct sb_findings {
    const struct sb_reference *reference;
    int coarse_level;
    const struct sb_fit *fits[SB_CANDIDATES];
    struct sb_match plain[SB_CANDIDATES][2], cleaned[SB_CANDIDATES][2];
    struct sb_second_motion second; /* In the plain fit's residual. */
    bool has_cleaned_fits;
    double asymmetry; /* From sb_search_asymmetry(), if the cleaned fit is near rest. */
};

/* Whether the plain fit explains so much of the mismatch at rest that no pattern can hold it back.
 * This needs only the plain fit and the match at rest. */
bool sb_explains_change(const struct sb_findings *own);

/* Whether the plain fit's residual gives no reason to clean the images. This needs only the plain
 * images. */
bool sb_leaves_no_sign(const struct sb_findings *own);

/* Whether the cleaned fits confirm the plain one. This needs only the fits and the asymmetry. */
bool sb_is_confirmed(const struct sb_findings *own);

/* The fit to report. If a pattern has misled the plain one, the result has `is_cleaned`, and has
 * not settled unless cleaning has helped. */
struct sb_fit sb_verdict(const struct sb_findings *own);

/* Whether the second motion could be merely the way back from a fit that is slightly off rest. */
bool sb_may_be_at_rest(const struct sb_findings *own);

/* What a second motion means for the plain fit, if it turns out to be everywhere. */
enum sb_pull { SB_NOT_PULLED, SB_MAYBE_PULLED, SB_PULLED };
enum sb_pull sb_pull_on(const struct sb_findings *own);

#endif
