/* Subsets start from their frame's fit, and good ones pass their own fits on to their neighbours.
 * A sample that necks or tears can defeat the fit of the whole frame and leave every subset sound.
 * So the subsets of a flagged frame get further starts: the search's shift, and rest. */
#include "src/dic/maps.h"

#include <math.h>
#include <stdlib.h>

enum start { FROM_FIT, FROM_SEARCH, FROM_REST, STARTS };

/* Consecutive frames of a block that are all plain, or all cleaned. */
struct run {
    const struct sb_dic *dic;
    struct sb_fitter fitter;
    const struct sb_fit *fits;
    struct sb_subset_pass pass;
    int64_t passes;
};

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

/* Seeds the subsets that have no fit, lets the fits spread, and returns how many still fail. */
static int64_t spread(struct run *run)
{
    const struct sb_device *device = run->fitter.device;
    struct sb_subset_pass *pass = &run->pass;
    struct sb_subset_tally tally = {.news = 1};
    for (int64_t i = 0; i < most_passes(&pass->lattice) && tally.news > 0; i++) {
        pass->seeds = i == 0;
        pass->before = pass->after;
        pass->after = run->dic->subsets[run->passes++ % 2];
        device->clear(SB_COMPUTE, pass->tally, sizeof tally);
        sb_fit_subsets(device, pass);
        sb_copy_now(device, &tally, pass->tally, sizeof tally);
    }
    return tally.failures;
}

static int64_t map_run(const struct sb_dic *dic, const struct sb_cargo *cargo,
                       const struct sb_fit *fits, struct sb_range frames)
{
    bool is_cleaned = fits[frames.first].is_cleaned;
    struct run run = {dic, is_cleaned ? dic->check.fitter : dic->fitter, fits + frames.first};
    run.fitter.frames = frames.count;
    const struct sb_reference *reference = run.fitter.reference;
    const float *images = is_cleaned ? dic->check.cleaned : cargo->data[SB_SOURCE_LANE];
    struct sb_pyramid sharper = sb_sharper_pyramid(&reference->pyramid, reference->sharper_planes);
    sb_build_pyramid(&sharper, cargo->device,
                     images + frames.first * dic->stack.rows * dic->stack.columns, frames.count);
    run.pass = (struct sb_subset_pass){
        .level = sharper.levels[0],
        .warped = reference->pyramid.levels[0],
        .warps = run.fitter.warps,
        .frames = frames.count,
        .lattice = dic->lattice,
        .least_zncc = (float)dic->least_subset_zncc,
        .tally = dic->tally,
    };
    send_starts(&run, FROM_FIT);
    int64_t failures = spread(&run);
    for (enum start start = FROM_SEARCH; start < STARTS && failures > 0; start++) {
        if (send_starts(&run, start))
            failures = spread(&run);
    }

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
        while (end < dic->fitter.frames && fits[end].is_cleaned == fits[first].is_cleaned)
            end++;
        failures += map_run(dic, cargo, fits, (struct sb_range){first, end - first});
    }
    return failures;
}
