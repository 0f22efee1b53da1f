/* No one start suits all images. Rest suits small motions, and patterns that repeat; the shift that
 * the coarsest level shows survives a zoom or a turn; that of a finer one is found in faint texture
 * too. So each is refined down to one level, and the best goes on from there.
 *
 * A picture that changes, as a magnetic domain does, can mislead every coarse level. So a frame
 * that ends poorly is tried again on the finer ones alone. And light that is uneven and stays put
 * can make rest correlate better than the truth; but it hardly changes the directions that the
 * search compares, so a fit that the search rules out is never kept. */
#include "src/methods/dic/descent.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "src/base/allocation.h"

/* A level that matches less has lost the texture, and its fit is thrown away. */
static const double LEAST_USEFUL_ZNCC = 0.2;

/* A fit that has settled with a better match is not tried again. */
static const double CONVINCING_ZNCC = 0.8;

static const double REST[2] = {0, 0};

struct descent {
    const struct sb_fitter *fitter;
    struct sb_fit *trials, *saved;
    double (*shifts)[2];
};

int64_t sb_descent_bytes(const struct sb_reference *reference)
{
    return sb_refining_bytes(reference) + (int64_t)(2 * sizeof(struct sb_fit) + 2 * sizeof(double));
}

/* With the modes that come nearest to a shift. */
static struct sb_fit start_at(const struct sb_reference *reference, const double *shift)
{
    struct sb_fit fit = {.offset = reference->mean};
    for (int i = 0; i < reference->motions.count && !isnan(shift[0]); i++)
        fit.modes[i] =
            reference->motions.means[i][0] * shift[0] + reference->motions.means[i][1] * shift[1];
    return fit;
}

static void descend(const struct descent *descent, int from, int to, struct sb_fit *fits)
{
    for (int level = from; level >= to; level--) {
        memcpy(descent->saved, fits, descent->fitter->frames * sizeof *fits);
        sb_refine_fits(descent->fitter, level, fits);
        for (int64_t i = 0; i < descent->fitter->frames && level > 0; i++) {
            if (fits[i].found.zncc < LEAST_USEFUL_ZNCC)
                memcpy(fits[i].modes, descent->saved[i].modes, sizeof fits[i].modes);
        }
    }
}

/* Where a pattern repeats, several fits are as good as each other, and the first is kept. */
static bool is_clearly_better(const struct sb_fit *fit, const struct sb_fit *than)
{
    double mismatch = 1 - fit->found.zncc, other = 1 - than->found.zncc;
    return fit->found.zncc >= LEAST_USEFUL_ZNCC && mismatch < 0.95 * other - 1e-3;
}

static void keep_better(const struct descent *descent, struct sb_fit *fits)
{
    for (int64_t i = 0; i < descent->fitter->frames; i++) {
        if (is_clearly_better(&descent->trials[i], &fits[i]))
            fits[i] = descent->trials[i];
    }
}

static void try_search(const struct descent *descent, struct sb_search *search, int judged,
                       struct sb_fit *fits)
{
    const struct sb_fitter *fitter = descent->fitter;
    sb_search_shifts(search, fitter->device, &fitter->reference->pyramid, fitter->frames,
                     descent->shifts);
    for (int64_t i = 0; i < fitter->frames; i++) {
        descent->trials[i] = start_at(fitter->reference, descent->shifts[i]);
        descent->trials[i].is_idle = fits[i].is_idle;
    }
    descend(descent, search->level, judged, descent->trials);
    keep_better(descent, fits);
}

static void reject_ruled_out(const struct descent *descent, struct sb_fit *fits)
{
    const struct sb_reference *reference = descent->fitter->reference;
    for (int64_t i = 0; i < descent->fitter->frames; i++) {
        double mean[2];
        sb_mean_shift(reference, &fits[i], mean);
        if (!fits[i].is_idle &&
            sb_search_rules_out(&reference->searches[reference->search_count - 1],
                                descent->fitter->device, i, descent->shifts[i], mean)) {
            fits[i].has_settled = false;
            fits[i].found.zncc = 0;
        }
    }
}

/* From the last search's shifts, or from rest. */
static void try_again(const struct descent *descent, int level, bool is_shifted,
                      struct sb_fit *fits)
{
    const struct sb_reference *reference = descent->fitter->reference;
    for (int64_t i = 0; i < descent->fitter->frames; i++) {
        struct sb_fit *trial = &descent->trials[i];
        *trial = start_at(reference, is_shifted ? descent->shifts[i] : REST);
        trial->is_idle = fits[i].has_settled && (fits[i].found.zncc >= CONVINCING_ZNCC ||
                                                 sb_fit_distance(reference, trial, &fits[i]) < 1);
        trial->is_idle |= fits[i].is_idle;
    }
    descend(descent, level, 0, descent->trials);
    reject_ruled_out(descent, descent->trials);
    keep_better(descent, fits);
}

void sb_fit_frames(const struct sb_fitter *fitter, struct sb_fit *fits)
{
    struct sb_reference *reference = fitter->reference;
    struct descent descent = {
        fitter,
        sb_allocate(fitter->frames * (int64_t)sizeof *fits),
        sb_allocate(fitter->frames * (int64_t)sizeof *fits),
        sb_allocate(fitter->frames * (int64_t)sizeof *descent.shifts),
    };
    int judged = reference->searches[reference->search_count - 1].level;
    for (int64_t i = 0; i < fitter->frames; i++)
        fits[i] = (struct sb_fit){.offset = reference->mean, .is_idle = fits[i].is_idle};
    descend(&descent, reference->pyramid.count - 1, judged, fits);
    for (int i = 0; i < reference->search_count; i++)
        try_search(&descent, &reference->searches[i], judged, fits);
    descend(&descent, judged - 1, 0, fits);
    reject_ruled_out(&descent, fits);
    if (reference->pyramid.count > 1) {
        try_again(&descent, (int)sb_max(0, judged - 1), true, fits);
        try_again(&descent, judged > 1, false, fits);
    }

    for (int64_t i = 0; i < fitter->frames; i++) {
        memcpy(fits[i].searched, descent.shifts[i], sizeof fits[i].searched);
        fits[i].has_settled &= !isnan(descent.shifts[i][0]);
    }
    free(descent.trials);
    free(descent.saved);
    free(descent.shifts);
}
