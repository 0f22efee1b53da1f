/* Subsets start from their frame's fit, and good ones pass their own fits on to their neighbours.
 * A sample that necks or tears can defeat the fit of the whole frame and leave every subset sound.
 * So the subsets of a flagged frame get further starts: the search's shift, and rest. */
#include "src/methods/dic/maps.h"

#include <math.h>
#include <stdlib.h>

#include "src/base/allocation.h"

/* A cleaned subset that correlates less says nothing about the plain one. */
static const double LEAST_CLEANED_ZNCC = 0.5;

enum start { FROM_FIT, FROM_SEARCH, FROM_REST, STARTS };

/* Consecutive frames of a block that are treated alike. */
struct run {
    const struct sb_dic *dic;
    struct sb_fitter fitter;
    const struct sb_fit *fits;
    struct sb_subset_pass pass;
};

/* How far the plain subsets of a frame are trusted. */
enum trust {
    TRUSTED,
    HAS_SPECKS, /* A speck can hold back its subsets, and hardly show in the whole frame. */
    HAS_PATTERN,
    MISLED, /* Even the cleaned frame has no good fit. */
};

static enum trust trust_in(const struct sb_dic *dic, const struct sb_fit *fit)
{
    if (fit->is_cleaned)
        return sb_is_flagged(dic, fit) ? MISLED : HAS_PATTERN;
    return fit->is_doubted && dic->reference.has_specks ? HAS_SPECKS : TRUSTED;
}

/* Returns whether any frame of the run has this start. A shift is not limited to the motions. */
static bool send_starts(const struct run *run, enum start start)
{
    int64_t bytes = run->fitter.frames * (int64_t)sizeof(struct sb_warp);
    struct sb_warp *warps = sb_allocate(bytes);
    bool has_any = false;
    for (int64_t i = 0; i < run->fitter.frames; i++) {
        const struct sb_fit *fit = &run->fits[i];
        if (start == FROM_FIT)
            warps[i] = sb_warp_of(run->fitter.reference, 0, fit, i);
        for (int axis = 0; axis < 2 && start == FROM_SEARCH; axis++)
            warps[i].polynomial[0][axis] = (float)fit->searched[axis];
        bool has_start =
            !isnan(fit->searched[0]) && (start == FROM_FIT || sb_is_flagged(run->dic, fit));
        warps[i].offset = has_start ? 0 : NAN;
        has_any |= has_start;
    }
    sb_copy_now(run->fitter.device, run->fitter.warps, warps, bytes);
    free(warps);
    return has_any;
}

/* A good fit spreads by one point a pass, so this many let it wind across the lattice. */
static int64_t most_passes(const struct sb_lattice *lattice)
{
    return 2 * ((int64_t)lattice->rows + lattice->columns);
}

/* The passes take turns between the two buffers that do not hold the plain fits. */
static struct sb_subset_tally make_pass(struct run *run, enum sb_subset_task task)
{
    const struct sb_device *device = run->fitter.device;
    struct sb_subset_pass *pass = &run->pass;
    struct sb_subset *const *free_buffer = run->dic->subsets;
    pass->task = task;
    pass->before = pass->after;
    while (*free_buffer == pass->before || *free_buffer == pass->plain)
        free_buffer++;
    pass->after = *free_buffer;

    struct sb_subset_tally tally;
    sb_device_clear(device, SB_COMPUTE, pass->tally, sizeof tally);
    sb_fit_subsets(device, pass);
    sb_copy_now(device, &tally, pass->tally, sizeof tally);
    return tally;
}

/* Seeds the subsets that have no fit, lets the fits spread, and returns how many still fail. */
static int64_t spread(struct run *run)
{
    struct sb_subset_tally tally = make_pass(run, SB_SEED_SUBSETS);
    for (int64_t i = 1; i < most_passes(&run->pass.lattice) && tally.new_fits > 0; i++)
        tally = make_pass(run, SB_SPREAD_SUBSETS);
    return tally.failures;
}

/* Fits all subsets of the images afresh, and returns how many fail. */
static int64_t fit_subsets(struct run *run, const struct sb_reference *reference,
                           const float *images)
{
    struct sb_pyramid sharper = sb_sharper_pyramid(&reference->pyramid, reference->sharper_planes);
    sb_build_pyramid(&sharper, run->fitter.device, images, run->fitter.frames);
    run->pass.level = sharper.levels[0];
    run->pass.after = NULL;
    send_starts(run, FROM_FIT);
    int64_t failures = spread(run);
    for (enum start start = FROM_SEARCH; start < STARTS && failures > 0; start++) {
        if (send_starts(run, start))
            failures = spread(run);
    }
    return failures;
}

/* Fits the subsets again on cleaned images, chooses between both, and returns how many fail. */
static int64_t check_subsets(struct run *run, const float *images)
{
    const struct sb_reference *reference = run->fitter.reference;
    const struct sb_level *level = reference->pyramid.levels;
    struct sb_images cleaned = {run->dic->check.cleaned, run->fitter.frames, level->rows,
                                level->columns};
    sb_clean_frames(run->fitter.device, images, cleaned, reference->cleaning_halvings,
                    level->frames);
    run->pass.plain = run->pass.after;
    run->pass.has_pattern = run->fits->is_cleaned;
    if (trust_in(run->dic, run->fits) != MISLED)
        run->pass.least_zncc = (float)fmin(run->dic->least_subset_zncc, LEAST_CLEANED_ZNCC);
    fit_subsets(run, reference->cleaned, cleaned.data);
    run->pass.least_zncc = (float)run->dic->least_subset_zncc;
    return make_pass(run, SB_CHOOSE_SUBSETS).failures;
}

static int64_t map_run(const struct sb_dic *dic, const struct sb_block_buffers *buffers,
                       const struct sb_fit *fits, struct sb_range frames)
{
    const struct sb_reference *reference = &dic->reference;
    struct run run = {dic, dic->fitter, fits + frames.first};
    run.fitter.frames = frames.count;
    run.pass = (struct sb_subset_pass){
        .warped = reference->pyramid.levels[0],
        .warps = run.fitter.warps,
        .frames = frames.count,
        .lattice = dic->lattice,
        .least_zncc = (float)dic->least_subset_zncc,
        .tally = dic->tally,
    };
    const float *images = (const float *)buffers->data[SB_SOURCE_OPERAND] +
                          frames.first * dic->stack.rows * dic->stack.columns;
    int64_t failures = fit_subsets(&run, reference, images);
    if (trust_in(dic, run.fits) != TRUSTED && sb_prepare_cleaning(&dic->check, &dic->fitter))
        failures = check_subsets(&run, images);

    float *maps[SB_MAPS];
    for (int i = 0; i < SB_MAPS; i++)
        maps[i] = (float *)buffers->data[SB_FIRST_MAP_OPERAND + i] +
                  frames.first * dic->lattice.rows * dic->lattice.columns;
    sb_draw_maps(buffers->device, run.pass.after, frames.count, dic->lattice, dic->strain_window,
                 maps);
    return failures;
}

int64_t sb_map_subsets(const struct sb_dic *dic, const struct sb_block_buffers *buffers,
                       const struct sb_fit *fits)
{
    int64_t failures = 0;
    for (int64_t first = 0, end = 0; first < dic->fitter.frames; first = end) {
        while (end < dic->fitter.frames && trust_in(dic, &fits[end]) == trust_in(dic, &fits[first]))
            end++;
        failures += map_run(dic, buffers, fits, (struct sb_range){first, end - first});
    }
    return failures;
}
