/* Subsets start from their frame's fit, and good ones pass their own fits on to their neighbours.
 * A sample that necks or tears can defeat the fit of the whole frame and leave every subset sound.
 * So the subsets of a flagged frame get further starts: the search's shift, and rest. */
#include "src/dic/maps.h"

#include <math.h>
#include <stdlib.h>

enum start { FROM_FIT, FROM_SEARCH, FROM_REST, STARTS };

/* Consecutive frames of a block that are treated alike. */
struct run {
    const struct sb_dic *dic;
    struct sb_fitter fitter;
    const struct sb_fit *fits;
    struct sb_subset_pass pass;
};

/* A few specks can hold back the subsets that they lie in, and hardly show in the whole frame. */
static bool needs_check(const struct sb_dic *dic, const struct sb_fit *fit)
{
    return fit->is_cleaned || (fit->is_doubted && dic->reference.has_specks);
}

/* Returns whether any frame of the run has this start. */
static bool send_starts(const struct run *run, enum start start)
{
    struct sb_fit *starts = sb_allocate(run->fitter.frames * (int64_t)sizeof *starts);
    bool has_any = false;
    for (int64_t i = 0; i < run->fitter.frames; i++) {
        const struct sb_fit *fit = &run->fits[i];
        if (start == FROM_FIT)
            starts[i] = *fit;
        if (start == FROM_SEARCH)
            starts[i] = sb_fit_of_shift(run->fitter.reference, fit->searched);
        starts[i].is_idle =
            isnan(fit->searched[0]) || (start != FROM_FIT && !sb_is_flagged(run->dic, fit));
        has_any |= !starts[i].is_idle;
    }
    if (has_any || start == FROM_FIT)
        sb_send_fits(&run->fitter, 0, starts);
    free(starts);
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
    device->clear(SB_COMPUTE, pass->tally, sizeof tally);
    sb_fit_subsets(device, pass);
    sb_copy_now(device, &tally, pass->tally, sizeof tally);
    return tally;
}

/* Seeds the subsets that have no fit, lets the fits spread, and returns how many still fail. */
static int64_t spread(struct run *run)
{
    struct sb_subset_tally tally = make_pass(run, SB_SEED_SUBSETS);
    for (int64_t i = 1; i < most_passes(&run->pass.lattice) && tally.news > 0; i++)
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
    fit_subsets(run, reference->cleaned, cleaned.data);
    return make_pass(run, SB_CHOOSE_SUBSETS).failures;
}

static int64_t map_run(const struct sb_dic *dic, const struct sb_cargo *cargo,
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
    const float *images = (const float *)cargo->data[SB_SOURCE_LANE] +
                          frames.first * dic->stack.rows * dic->stack.columns;
    int64_t failures = fit_subsets(&run, reference, images);
    if (needs_check(dic, run.fits))
        failures = check_subsets(&run, images);

    float *maps[SB_MAPS];
    for (int i = 0; i < SB_MAPS; i++)
        maps[i] = (float *)cargo->data[SB_MAP_LANES + i] +
                  frames.first * dic->lattice.rows * dic->lattice.columns;
    sb_draw_maps(cargo->device, run.pass.after, frames.count, dic->lattice, dic->strain_window,
                 maps);
    return failures;
}

int64_t sb_map_subsets(const struct sb_dic *dic, const struct sb_cargo *cargo,
                       const struct sb_fit *fits)
{
    int64_t failures = 0;
    for (int64_t first = 0, end = 0; first < dic->fitter.frames; first = end) {
        while (end < dic->fitter.frames && fits[end].is_cleaned == fits[first].is_cleaned && needs_check(dic, &fits[end]) == needs_check(dic, &fits[first]))
            end++;
        failures += map_run(dic, cargo, fits, (struct sb_range){first, end - first});
    }
    return failures;
}
