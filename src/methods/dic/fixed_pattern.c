/* A fixed pattern matches best at rest. So it pulls a fit there, and the correlation stays high.
 *
 * So the residual of a fit that leaves something unexplained is searched for a second motion. If
 * that gives a reason, the frame is fitted again, on images from which the usual patterns have been
 * cleaned. This file takes the measurements, and fit_choice.c chooses. */
#include "src/methods/dic/fixed_pattern.h"

#include <math.h>
#include <stdlib.h>

#include "kernels/base/arena.h"
#include "src/base/allocation.h"
#include "src/methods/dic/descent.h"
#include "src/methods/dic/fit_choice.h"

/* A residual below this share of the reference's texture leaves no room for an error of a tenth of
 * a pixel. */
static const double HARMLESS_RESIDUAL = 0.3;

/* These exceed the error of a cleaned fit: as a share of the motion, and in pixels. */
static const double SHORTENING_SHARE = 0.15, LONGEST_SHORTENING = 0.5;

/* Noise, and a pattern as fine as noise, have been averaged away at this level. */
enum { COARSE_LEVEL = 2 };

struct inquiry {
    const struct sb_pattern_check *check;
    const struct sb_fitter *plain;
    int coarse_level;
    struct sb_fit *fits[SB_CANDIDATES]; /* Those of a frame that is beyond doubt are idle. */
    struct sb_fit *probes;
    struct sb_second_motion *seconds;
    struct sb_findings *findings;
};

void sb_place_pattern_check(struct sb_pattern_check *check, const struct sb_fitter *plain,
                            int64_t frames, struct sb_arena *arena)
{
    const struct sb_level *level = plain->reference->pyramid.levels;
    check->fitter = *plain;
    check->fitter.reference = plain->reference->cleaned;
    check->cleaned =
        sb_take(arena, check->has_room * frames * level->rows * level->columns, sizeof(float));
}

bool sb_prepare_cleaning(const struct sb_pattern_check *check, const struct sb_fitter *plain)
{
    if (check->has_room)
        sb_clean_reference(plain->reference);
    return check->has_room && !plain->reference->cleaned->is_blank;
}

int64_t sb_pattern_check_bytes(const struct sb_reference *reference)
{
    return (int64_t)((SB_CANDIDATES + 1) * sizeof(struct sb_fit) + sizeof(struct sb_findings) +
                     sizeof(struct sb_second_motion) +
                     reference->pyramid.levels->window.rows * sizeof(struct sb_pattern_sums));
}

static struct sb_match match_of(const struct sb_fit *fit, const struct sb_pattern_sums *rows,
                                int count)
{
    double residual = 0, reverse = 0, products = 0;
    for (int y = 0; y < count; y++) {
        residual += rows[y].residual_squares;
        reverse += rows[y].reverse_squares;
        products += rows[y].products;
    }
    if (fit->found.zncc == 0 || !(residual * reverse > 0))
        return (struct sb_match){fit->found.zncc};
    return (struct sb_match){fit->found.zncc, products / sqrt(residual * reverse),
                             residual / fit->found.weight};
}

static struct sb_match *match_at(const struct inquiry *inquiry, const struct sb_fitter *fitter,
                                 int64_t frame, enum sb_candidate candidate)
{
    struct sb_findings *own = &inquiry->findings[frame];
    return fitter == inquiry->plain ? own->plain[candidate] : own->cleaned[candidate];
}

/* Finds a candidate's correlation on the frames that are in the pyramid, which belong to `fitter`.
 */
static void correlate(const struct inquiry *inquiry, const struct sb_fitter *fitter,
                      enum sb_candidate candidate, bool is_coarse)
{
    for (int64_t i = 0; i < fitter->frames; i++) {
        inquiry->probes[i] = inquiry->fits[candidate][i];
        inquiry->probes[i].offset = fitter->reference->mean;
    }
    sb_assess_fits(fitter, is_coarse ? inquiry->coarse_level : 0, inquiry->probes);
    for (int64_t i = 0; i < fitter->frames; i++)
        match_at(inquiry, fitter, i, candidate)[is_coarse].zncc = inquiry->probes[i].found.zncc;
}

/* Also finds the rest of its match, which takes far longer. */
static void measure(const struct inquiry *inquiry, const struct sb_fitter *fitter,
                    enum sb_candidate candidate, bool is_coarse)
{
    int index = is_coarse ? inquiry->coarse_level : 0;
    const struct sb_level *level = &fitter->reference->pyramid.levels[index];
    correlate(inquiry, fitter, candidate, is_coarse);
    sb_send_fits(fitter, index, inquiry->probes);
    sb_sum_patterns(fitter->device, level, fitter->warps, fitter->lightings, fitter->frames,
                    inquiry->check->sums);

    int rows = level->window.rows;
    int64_t bytes = fitter->frames * rows * (int64_t)sizeof(struct sb_pattern_sums);
    struct sb_pattern_sums *sums = sb_allocate(bytes);
    sb_copy_now(fitter->device, sums, inquiry->check->sums, bytes);
    for (int64_t i = 0; i < fitter->frames; i++) {
        match_at(inquiry, fitter, i, candidate)[is_coarse] =
            match_of(&inquiry->probes[i], sums + i * rows, rows);
    }
    free(sums);
}

/* Makes the fits of each frame that passes the test idle. Returns whether any frame is left. */
static bool skip_passing_frames(const struct inquiry *inquiry,
                                bool (*passes)(const struct sb_findings *own))
{
    bool has_any = false;
    for (int64_t i = 0; i < inquiry->plain->frames; i++) {
        bool is_idle = inquiry->fits[SB_PLAIN_FIT][i].is_idle || passes(&inquiry->findings[i]);
        for (enum sb_candidate candidate = SB_PLAIN_FIT; candidate < SB_CANDIDATES; candidate++)
            inquiry->fits[candidate][i].is_idle = is_idle;
        has_any |= !is_idle;
    }
    return has_any;
}

static void fit_cleaned(const struct inquiry *inquiry, const float *frames)
{
    const struct sb_fitter *fitter = &inquiry->check->fitter;
    const struct sb_reference *reference = inquiry->plain->reference;
    const struct sb_level *level = reference->pyramid.levels;
    struct sb_images cleaned = {inquiry->check->cleaned, fitter->frames, level->rows,
                                level->columns};
    sb_clean_frames(fitter->device, frames, cleaned, reference->cleaning_halvings, level->frames);
    sb_fade_unchanged(fitter->device, reference->cleaned_image, cleaned,
                      reference->cleaning_halvings, level->frames);
    sb_build_pyramid(&fitter->reference->pyramid, fitter->device, cleaned.data, fitter->frames);
    sb_fit_frames(fitter, inquiry->fits[SB_CLEANED_FIT]);

    const struct sb_search *search = &fitter->reference->searches[reference->search_count - 1];
    for (int64_t i = 0; i < fitter->frames; i++) {
        const struct sb_fit *fit = &inquiry->fits[SB_CLEANED_FIT][i];
        inquiry->findings[i].has_cleaned_fits = true;
        double shift[2];
        sb_mean_shift(reference, fit, shift);
        double length = sb_fit_distance(reference, fit, &inquiry->fits[SB_REST_FIT][i]);
        if (!fit->is_idle && length < ldexp(1.5, search->level))
            inquiry->findings[i].asymmetry = sb_search_asymmetry(search, fitter->device, i, shift);
        inquiry->fits[SB_COARSE_FIT][i] = inquiry->fits[SB_SHORTENED_FIT][i] = *fit;
        double pull = fmin(SHORTENING_SHARE, LONGEST_SHORTENING / length);
        for (int k = 0; k < reference->motions.count; k++)
            inquiry->fits[SB_SHORTENED_FIT][i].modes[k] *= 1 - pull;
    }
    sb_refine_fits(fitter, inquiry->coarse_level, inquiry->fits[SB_COARSE_FIT]);
}

/* Takes the measurements that need only the plain frames, and cost little. */
static void screen(const struct inquiry *inquiry)
{
    const struct sb_fitter *plain = inquiry->plain;
    struct sb_fit *fits = inquiry->fits[SB_PLAIN_FIT];
    sb_find_second_motions(plain, 0, fits, inquiry->seconds);
    for (int64_t i = 0; i < plain->frames; i++) {
        inquiry->findings[i].second = inquiry->seconds[i];
        inquiry->findings[i].plain[SB_PLAIN_FIT][0].zncc = fits[i].found.zncc;
        inquiry->fits[SB_PLAIN_COARSE_FIT][i] = fits[i];
        inquiry->fits[SB_PLAIN_COARSE_FIT][i].is_idle = !inquiry->seconds[i].is_found;
    }
    sb_refine_fits(plain, inquiry->coarse_level, inquiry->fits[SB_PLAIN_COARSE_FIT]);
    measure(inquiry, plain, SB_PLAIN_FIT, true);
}

/* Each step is taken only for the frames that the cheaper ones before it have left in doubt. */
static void investigate(const struct inquiry *inquiry, const float *frames)
{
    const struct sb_fitter *plain = inquiry->plain, *cleaned = &inquiry->check->fitter;
    correlate(inquiry, plain, SB_REST_FIT, false);
    if (!skip_passing_frames(inquiry, sb_explains_change))
        return;
    screen(inquiry);
    if (!skip_passing_frames(inquiry, sb_leaves_no_sign))
        return;
    if (!sb_prepare_cleaning(inquiry->check, plain)) {
        sb_build_pyramid(&plain->reference->pyramid, plain->device, frames, plain->frames);
        return;
    }

    fit_cleaned(inquiry, frames);
    skip_passing_frames(inquiry, sb_is_confirmed);
    correlate(inquiry, cleaned, SB_PLAIN_FIT, false);
    measure(inquiry, cleaned, SB_COARSE_FIT, false);

    sb_build_pyramid(&plain->reference->pyramid, plain->device, frames, plain->frames);
    for (int is_coarse = 0; is_coarse < 2; is_coarse++)
        measure(inquiry, plain, SB_SHORTENED_FIT, is_coarse);
}

/* A change of light, or a small thing that moves, can pull a fit a little from rest. That leaves a
 * second motion in a frame that has not moved at all. So such a frame must show a motion everywhere
 * in its residual at rest too. The finest detail of that residual is often only noise, and so the
 * coarser levels are searched. */
static void clear_frames_at_rest(const struct inquiry *inquiry, struct sb_fit *fits)
{
    const struct sb_fitter *plain = inquiry->plain;
    struct sb_fit *rests = inquiry->probes;
    int64_t left = 0;
    for (int64_t i = 0; i < plain->frames; i++) {
        rests[i] = (struct sb_fit){.offset = fits[i].offset, .found = fits[i].found};
        rests[i].is_idle = !fits[i].is_pulled || !sb_may_be_at_rest(&inquiry->findings[i]);
        fits[i].is_pulled &= rests[i].is_idle;
        left += !rests[i].is_idle;
    }
    for (int level = inquiry->coarse_level > 0; level <= inquiry->coarse_level && left > 0;
         level++) {
        sb_find_second_motions(plain, level, rests, inquiry->seconds);
        sb_locate_second_motions(plain, level, rests, inquiry->seconds);
        for (int64_t i = 0; i < plain->frames; i++) {
            if (inquiry->seconds[i].is_found && inquiry->seconds[i].is_everywhere) {
                fits[i].is_pulled = rests[i].is_idle = true;
                left--;
            }
        }
    }
}

/* Marks or unsettles each fit that keeps a second motion which cleaning has not dealt with. */
static void judge_second_motions(const struct inquiry *inquiry, struct sb_fit *fits)
{
    const struct sb_fitter *plain = inquiry->plain;
    bool has_any = false;
    for (int64_t i = 0; i < plain->frames; i++) {
        inquiry->probes[i] = fits[i];
        inquiry->probes[i].is_idle = !fits[i].has_settled || fits[i].is_cleaned ||
                                     sb_pull_on(&inquiry->findings[i]) == SB_NOT_PULLED;
        has_any |= !inquiry->probes[i].is_idle;
    }
    if (!has_any)
        return;
    sb_locate_second_motions(plain, 0, inquiry->probes, inquiry->seconds);
    for (int64_t i = 0; i < plain->frames; i++)
        fits[i].is_pulled = inquiry->seconds[i].is_everywhere;
    clear_frames_at_rest(inquiry, fits);
    for (int64_t i = 0; i < plain->frames; i++) {
        if (fits[i].is_pulled && sb_pull_on(&inquiry->findings[i]) == SB_PULLED)
            fits[i].has_settled = false;
    }
}

static bool is_doubtful(const struct sb_reference *reference, const struct sb_fit *fit)
{
    double residual = sqrt(1 - fit->found.zncc * fit->found.zncc);
    return !isnan(fit->searched[0]) && residual > HARMLESS_RESIDUAL * reference->texture;
}

static struct inquiry open_inquiry(const struct sb_pattern_check *check,
                                   const struct sb_fitter *plain, const struct sb_fit *fits)
{
    int64_t fit_bytes = plain->frames * (int64_t)sizeof *fits;
    struct inquiry inquiry = {
        check,
        plain,
        (int)sb_min(COARSE_LEVEL, plain->reference->pyramid.count - 1),
        .probes = sb_allocate(fit_bytes),
        .seconds = sb_allocate(plain->frames * (int64_t)sizeof(struct sb_second_motion)),
        .findings = sb_allocate(plain->frames * (int64_t)sizeof(struct sb_findings)),
    };
    for (enum sb_candidate candidate = SB_PLAIN_FIT; candidate < SB_CANDIDATES; candidate++)
        inquiry.fits[candidate] = sb_allocate(fit_bytes);
    for (int64_t i = 0; i < plain->frames; i++) {
        inquiry.fits[SB_PLAIN_FIT][i] = fits[i];
        inquiry.findings[i] = (struct sb_findings){plain->reference, inquiry.coarse_level};
        for (enum sb_candidate candidate = SB_PLAIN_FIT; candidate < SB_CANDIDATES; candidate++) {
            inquiry.fits[candidate][i].is_idle = !fits[i].is_doubted;
            inquiry.findings[i].fits[candidate] = &inquiry.fits[candidate][i];
        }
    }
    return inquiry;
}

void sb_check_for_patterns(const struct sb_pattern_check *check, const struct sb_fitter *plain,
                           const float *frames, struct sb_fit *fits)
{
    bool has_doubts = false;
    for (int64_t i = 0; i < plain->frames; i++) {
        fits[i].is_doubted = is_doubtful(plain->reference, &fits[i]);
        has_doubts |= fits[i].is_doubted;
    }
    if (!has_doubts)
        return;

    struct inquiry inquiry = open_inquiry(check, plain, fits);
    investigate(&inquiry, frames);
    for (int64_t i = 0; i < plain->frames; i++) {
        if (!inquiry.fits[SB_PLAIN_FIT][i].is_idle && inquiry.findings[i].has_cleaned_fits)
            fits[i] = sb_choose_fit(&inquiry.findings[i]);
    }
    judge_second_motions(&inquiry, fits);
    for (enum sb_candidate candidate = SB_PLAIN_FIT; candidate < SB_CANDIDATES; candidate++)
        free(inquiry.fits[candidate]);
    free(inquiry.probes);
    free(inquiry.seconds);
    free(inquiry.findings);
}
