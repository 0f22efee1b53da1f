/* The search for each pixel's step, as a stream along time. Every function is collective unless it
 * says otherwise. */
#ifndef SB_SWITCHING_SEARCH_H
#define SB_SWITCHING_SEARCH_H

#include "kernels/switching/steps.h"
#include "src/methods/stacks/stack.h"
#include "src/run/owner.h"
#include "src/run/report.h"
#include "src/run/resources.h"

/* The result for all pixels, on rank 0. A pixel that is not finite has the frame -1 and the height
 * NaN. */
struct sb_switch_map {
    int64_t rows, columns;
    int32_t *frames;
    double *heights;
};

struct sb_switching {
    struct sb_stack stack;
    struct sb_step_rule rule;
    /* If the frames of a window do not fit in memory, the stack is gone through once for each band
     * of rows. */
    int64_t band_rows;
    struct sb_range band;
    bool has_map;              /* Only rank 0 has the map and `best`. */
    struct sb_best_step *best; /* Of all pixels so far. */
    struct sb_switch_map map;
};

/* The stream of the present band. Not collective. */
struct sb_stream sb_switching_stream(struct sb_switching *switching);

/* Chooses the bands and describes them in the report, or refuses. */
void sb_plan_switching(const struct sb_resources *resources, struct sb_report *report,
                       struct sb_switching *switching);

/* Makes room for `best` and the map, which the owner gets. Returns the size of `best`, which is
 * what a checkpoint must keep. Not collective. */
int64_t sb_begin_switching(struct sb_owner *owner, struct sb_switching *switching);

/* Moves to the band that starts at row `top`, and returns its planned stream. */
struct sb_stream sb_plan_band(const struct sb_resources *resources, struct sb_switching *switching,
                              int64_t top);

/* Fills in the map, once the streams of all bands have run. Not collective. */
void sb_draw_switch_map(struct sb_switching *switching);

/* The change that a score stands for. Not collective. */
double sb_change_of(struct sb_best_step step);

#endif
