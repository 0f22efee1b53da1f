/* Cleaning costs precision, so the cleaned fit is taken only if the plain images do show a pattern.
 * A frame is flagged if cleaning leaves nothing that matches, or if a pattern that has survived the
 * cleaning still holds the fit back. */
#include "src/methods/dic/fit_choice.h"

#include <math.h>

/* Fits that differ by less agree, and fits that differ by more are at odds. In pixels. */
static const double AGREEMENT = 0.1, DISAGREEMENT = 0.3;

/* Cleaned images that correlate less than the first have no texture in common. What is left of a
 * dense pattern can correlate up to the last. */
static const double LEAST_MATCH = 0.25, FAIR_MATCH = 0.4, GOOD_MATCH = 0.6;

/* Frames that correlate less at rest have no pattern in common. */
static const double CHANCE_MATCH = 0.1;

/* If cleaning makes the mismatch so many times larger, the match was mostly a pattern's. */
static const double PATTERNS_MISMATCH = 20;

/* Noise gives less evidence of a pattern than the first of these, and a deformation that the
 * motions cannot follow gives less than the second. */
static const double WEAK_EVIDENCE = 0.1, STRONG_EVIDENCE = 0.35;

/* The range of coarseness() in which a residual is taken for noise. */
static const double FINEST_NOISE = 0.7, COARSEST_NOISE = 2.2;

/* For each motion. Chance gives about 1. */
static const double LEAST_CHI_SQUARED = 10;

/* The best of all shifts between unrelated images stays below this. */
static const double CHANCE_CHI_SQUARED = 40;

/* A second motion counts if it correlates by this share of the first. */
static const double LEAST_ASYMMETRY = 0.2;

/* A fit that leaves less of the mismatch at rest than the first share is not held back. One that
 * leaves more than the second has found no motion. */
static const double WELL_EXPLAINED = 0.2, UNMOVED_MISMATCH = 0.8;

/* A fit that leaves less than this needs no second opinion. */
static const double FULLY_EXPLAINED = 0.02;

static double distance(const struct sb_findings *own, enum sb_candidate one,
                       enum sb_candidate other)
{
    return sb_fit_distance(own->reference, own->fits[one], own->fits[other]);
}

/* The share of the plain residual that is left at the coarse level, over the share that white noise
 * would leave. It is well above 1 for unmatched texture, and can be far below 1 for a deformation.
 * The sums are of the squared widths of the blurs: the Gaussian and a pixel, and then the halvings
 * and the coarse spline. */
static double coarseness(const struct sb_findings *own)
{
    const struct sb_match *plain = own->plain[SB_PLAIN_FIT];
    double finest = pow(own->reference->pyramid.sigma, 2) + 1.0 / 12;
    double kept = finest / (finest + 2 * (ldexp(1, 2 * own->coarse_level) - 1) / 3);
    return plain[1].residual / (kept * 2 * (1 - plain[0].zncc));
}

/* The share of the mismatch at rest that the plain fit leaves. A pattern that holds a fit back by
 * some share of the motion leaves about that share. */
static double unexplained(const struct sb_findings *own)
{
    return (1 - own->plain[SB_PLAIN_FIT][0].zncc) / (1 - own->plain[SB_REST_FIT][0].zncc);
}

static bool leaves_noise(const struct sb_findings *own)
{
    return own->coarse_level > 0 && coarseness(own) > FINEST_NOISE &&
           coarseness(own) < COARSEST_NOISE;
}

/* The share of the cleaned fit that the plain one reaches, in the direction in which they differ.
 */
static double share_reached(const struct sb_findings *own)
{
    const double *plain = own->fits[SB_PLAIN_FIT]->modes;
    const double *cleaned = own->fits[SB_CLEANED_FIT]->modes;
    double reached = 0, whole = 0;
    for (int k = 0; k < own->reference->motions.count; k++) {
        reached += plain[k] * (cleaned[k] - plain[k]);
        whole += cleaned[k] * (cleaned[k] - plain[k]);
    }
    return whole > 0 ? fmax(0, reached / whole) : 1;
}

/* How much better the cleaned fit suits the cleaned images than one with this correlation. It is a
 * likelihood ratio, in which smoothing has left fewer independent pixels. */
static double chi_squared(const struct sb_findings *own, double zncc)
{
    const struct sb_regression *found = &own->fits[SB_CLEANED_FIT]->found;
    double samples = found->weight / (1 + 4 * M_PI * pow(own->reference->pyramid.sigma, 2));
    return samples * log((1 - zncc * fabs(zncc)) / (1 - found->zncc * found->zncc));
}

/* How far cleaning alone may move a fit that correlates so well, in pixels. */
static double uncertainty(double zncc)
{
    return zncc > GOOD_MATCH ? AGREEMENT : zncc > FAIR_MATCH ? DISAGREEMENT : 1;
}

/* Any fit that overshoots finds evidence, with or without a pattern. So the cleaned fit must be the
 * better one on cleaned images, and the evidence is taken a little short of it. The further the
 * plain fit falls short, the less evidence is needed. */
static bool cleaning_corrects(const struct sb_findings *own)
{
    double zncc = own->fits[SB_CLEANED_FIT]->found.zncc;
    double apart = distance(own, SB_PLAIN_FIT, SB_CLEANED_FIT), reached = share_reached(own);
    double rival = own->cleaned[SB_PLAIN_FIT][0].zncc;
    if (zncc < LEAST_MATCH || zncc < rival - 0.01 || chi_squared(own, 0) < CHANCE_CHI_SQUARED)
        return false;
    /* No pattern that fits in the residual could have held the plain fit back so far. */
    if (apart > 3 * unexplained(own) * distance(own, SB_CLEANED_FIT, SB_REST_FIT))
        return false;

    /* A smooth sample under noise leaves level 0 little to go by, so the coarse level must agree.
     */
    double grain = coarseness(own);
    if (grain < COARSEST_NOISE &&
        distance(own, SB_COARSE_FIT, SB_PLAIN_FIT) < distance(own, SB_COARSE_FIT, SB_CLEANED_FIT))
        return false;

    bool is_better = zncc > own->fits[SB_PLAIN_FIT]->found.zncc;
    bool differs = apart > uncertainty(zncc) &&
                   chi_squared(own, rival) > LEAST_CHI_SQUARED * own->reference->motions.count;
    double evidence =
        fmax(own->plain[SB_SHORTENED_FIT][0].evidence, own->plain[SB_SHORTENED_FIT][1].evidence);
    if (evidence > WEAK_EVIDENCE + reached * (STRONG_EVIDENCE - WEAK_EVIDENCE))
        return is_better || (differs && (apart > DISAGREEMENT || grain > COARSEST_NOISE));

    /* At a shift of a pixel or so, noise hides the evidence. But if the residual is only noise, no
     * deformation can explain why the plain fit falls short. */
    return leaves_noise(own) && differs && apart > DISAGREEMENT && reached < 0.7;
}

/* The plain images match at rest, and yet their textures differ: the sample has left the frame. A
 * smooth sample under noise has no texture either, but its residual is only noise. */
static bool only_a_pattern_matches(const struct sb_findings *own)
{
    double cleaned = own->cleaned[SB_PLAIN_FIT][0].zncc;
    bool is_still = distance(own, SB_PLAIN_FIT, SB_REST_FIT) < AGREEMENT &&
                    1 - cleaned > PATTERNS_MISMATCH * (1 - own->plain[SB_PLAIN_FIT][0].zncc);
    return cleaned < (is_still ? GOOD_MATCH : LEAST_MATCH) && unexplained(own) > UNMOVED_MISMATCH &&
           coarseness(own) > COARSEST_NOISE;
}

static bool falls_short(const struct sb_findings *own, enum sb_candidate one, enum sb_candidate of)
{
    double length = distance(own, of, SB_REST_FIT);
    return length - distance(own, one, SB_REST_FIT) > fmax(DISAGREEMENT, length / 4);
}

/* A pattern as fine as noise survives the cleaning. It is weaker at the coarse level, so the fit
 * moves further there. */
static bool fine_pattern_holds(const struct sb_findings *own, enum sb_candidate chosen)
{
    return falls_short(own, chosen, SB_COARSE_FIT) &&
           own->fits[SB_CLEANED_FIT]->found.zncc > FAIR_MATCH &&
           own->fits[SB_COARSE_FIT]->found.zncc > GOOD_MATCH &&
           own->cleaned[SB_COARSE_FIT][0].evidence > 2 * WEAK_EVIDENCE;
}

/* A fit of x alone leaves any motion along y, and rightly so. */
static bool can_be_followed(const struct sb_findings *own)
{
    const struct sb_motions *motions = &own->reference->motions;
    const double *second = own->second.shift;
    double squares = 0;
    for (int k = 0; k < motions->count; k++)
        squares += pow(motions->means[k][0] * second[0] + motions->means[k][1] * second[1], 2);
    return sqrt(squares) > hypot(second[0], second[1]) - AGREEMENT;
}

static bool is_misled(const struct sb_findings *own, enum sb_candidate chosen)
{
    bool is_at_rest = distance(own, chosen, SB_REST_FIT) < 0.5;
    bool agrees_with_plain = distance(own, chosen, SB_PLAIN_FIT) < 1;
    /* Cleaning leaves a halo round each strong speck. If the halos hold the coarse level far back,
     * they hold level 0 back too. */
    bool halos_hold = chosen == SB_CLEANED_FIT && falls_short(own, SB_COARSE_FIT, SB_CLEANED_FIT);
    if (unexplained(own) < WELL_EXPLAINED && chosen == SB_PLAIN_FIT)
        return false;
    return (agrees_with_plain && only_a_pattern_matches(own)) ||
           (is_at_rest && own->asymmetry > LEAST_ASYMMETRY && can_be_followed(own)) ||
           fine_pattern_holds(own, chosen) || halos_hold;
}

bool sb_explains_change(const struct sb_findings *own)
{
    const struct sb_fit *plain = own->fits[SB_PLAIN_FIT];
    return plain->has_settled &&
           1 - plain->found.zncc < FULLY_EXPLAINED * (1 - own->plain[SB_REST_FIT][0].zncc);
}

/* Whether the second motion leads back towards rest, as it does if a pattern is finer than the
 * sample. Every sensor has a faint one. */
static bool leads_back(const struct sb_findings *own)
{
    double fit[2];
    sb_mean_shift(own->reference, own->fits[SB_PLAIN_FIT], fit);
    return fit[0] * own->second.shift[0] + fit[1] * own->second.shift[1] < 0;
}

/* A second motion that is shorter may be a small fraction of a pixel. */
static double resolution(const struct sb_findings *own)
{
    return 1.5 * fmax(1, own->reference->pyramid.sigma);
}

/* Whether the second motion ends at a place of its own, which is neither the fit nor rest. */
static bool leads_elsewhere(const struct sb_findings *own)
{
    const double *second = own->second.shift;
    double fit[2];
    sb_mean_shift(own->reference, own->fits[SB_PLAIN_FIT], fit);
    return fmin(hypot(second[0], second[1]), hypot(fit[0] + second[0], fit[1] + second[1])) >
           resolution(own);
}

/* Specks that outshine the sample hide its motion from the search, so they leave any fit at rest in
 * doubt. A faint pattern that is finer than the sample pulls the coarse level less than level 0,
 * and so does no harm if the two agree. */
bool sb_leaves_no_sign(const struct sb_findings *own)
{
    if (!own->fits[SB_PLAIN_FIT]->has_settled)
        return false;
    bool is_only_noise = leaves_noise(own) && !own->reference->has_specks;
    if (!own->second.is_found)
        return is_only_noise || unexplained(own) < UNMOVED_MISMATCH;
    return is_only_noise && leads_back(own) && !leads_elsewhere(own) &&
           distance(own, SB_PLAIN_FIT, SB_PLAIN_COARSE_FIT) < AGREEMENT;
}

static bool is_pinned(const struct sb_findings *own)
{
    return unexplained(own) > UNMOVED_MISMATCH &&
           distance(own, SB_PLAIN_FIT, SB_REST_FIT) < DISAGREEMENT;
}

bool sb_may_be_at_rest(const struct sb_findings *own)
{
    return is_pinned(own) && leads_back(own) && !leads_elsewhere(own);
}

/* A short second motion may be far too small to matter, and so the cleaned fits must show its size.
 */
enum sb_pull sb_pull_on(const struct sb_findings *own)
{
    if (!own->second.is_found || !can_be_followed(own) || sb_leaves_no_sign(own))
        return SB_NOT_PULLED;
    if (leads_elsewhere(own) || (is_pinned(own) && !leads_back(own)))
        return SB_PULLED;
    double apart = !own->has_cleaned_fits ? INFINITY
                                          : fmax(distance(own, SB_PLAIN_FIT, SB_CLEANED_FIT),
                                                 distance(own, SB_PLAIN_FIT, SB_COARSE_FIT));
    if (hypot(own->second.shift[0], own->second.shift[1]) > resolution(own) || apart < AGREEMENT)
        return SB_NOT_PULLED;
    return is_pinned(own) && apart > DISAGREEMENT ? SB_PULLED : SB_MAYBE_PULLED;
}

bool sb_is_confirmed(const struct sb_findings *own)
{
    double zncc = own->fits[SB_CLEANED_FIT]->found.zncc;
    return zncc > GOOD_MATCH && zncc <= own->fits[SB_PLAIN_FIT]->found.zncc &&
           distance(own, SB_PLAIN_FIT, SB_CLEANED_FIT) < AGREEMENT &&
           distance(own, SB_PLAIN_FIT, SB_COARSE_FIT) < DISAGREEMENT &&
           own->asymmetry <= LEAST_ASYMMETRY;
}

struct sb_fit sb_choose_fit(const struct sb_findings *own)
{
    enum sb_candidate chosen = cleaning_corrects(own) ? SB_CLEANED_FIT : SB_PLAIN_FIT;
    struct sb_fit fit = *own->fits[chosen];
    fit.is_cleaned = chosen == SB_CLEANED_FIT;
    if (own->plain[SB_REST_FIT][0].zncc > CHANCE_MATCH && is_misled(own, chosen)) {
        fit.has_settled = false;
        fit.is_cleaned = true;
    }
    return fit;
}
