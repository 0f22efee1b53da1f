/* How a batch of transforms is laid out over ranks, rounds and memory. Nothing here allocates, so a
 * dry run can lay out a job that this machine could not run. */
#ifndef SB_LAYOUT_H
#define SB_LAYOUT_H

#include "src/run/resources.h"

/* A batch of transforms, as a command asks for it. The lengths are those of the field, not of its
 * spectrum. sb_lay_out() derives the library's struct sb_fft_request from a problem. That request
 * describes only one round on one rank, and leaves out the axes of length 1. */
struct sb_problem {
    enum sb_precision precision;
    bool real;
    int dims;
    int64_t length[SB_MAX_DIMS];
    int64_t items;
    bool forward, inverse; /* The directions that will be run. */
    /* How often a benchmark repeats the batch. A benchmark holds the whole batch at once. */
    int64_t repeats;
    /* If not 0, how often each item is transformed. Many iterations repay slower planning. */
    int64_t iterations;
    bool keeps_axes; /* Axes of length 1 stay, so that x, y and z are always the same axes. */
    /* These three are as in struct sb_fft_request. */
    int64_t pruned_from, sampled_rows;
    bool is_along_x;
    /* The band is as in struct sb_fft_request too. Items that have one are always split, and a line
     * has none. With `may_keep_all`, a plan keeps all modes rather than split a batch or run short
     * of memory. */
    int64_t band[SB_MAX_DIMS];
    bool may_keep_all;
};

static inline struct sb_problem sb_with_lengths(struct sb_problem problem, int64_t x, int64_t y,
                                                int64_t z)
{
    problem.length[0] = x;
    problem.length[1] = y;
    problem.length[2] = z;
    return problem;
}

/* As in struct sb_fft_request. Items that are not split are dealt out whole. */
struct sb_strategy {
    bool split, paged, by_axis;
    bool keeps_all; /* All modes are kept despite a band, if the problem has `may_keep_all`. */
};

struct sb_layout {
    struct sb_problem problem;
    /* The transform of one item, without its axes of length 1. */
    struct sb_fft_spec item;
    /* For each axis of `item`, the axis that it is in a struct sb_grid. */
    int grid_axes[SB_MAX_DIMS];

    /* The batch goes through in rounds. In each, all ranks share one item that is split, or each
     * rank has several of its own. */
    struct sb_fft_layout fft; /* Of one round. */
    int64_t rounds;
    struct sb_range own_items; /* Those that pass through this rank, whole or in part. */

    int64_t field_bytes; /* Of this rank's part of a round, in natural order. */
    int64_t block_bytes; /* Of the blocks that go to and from files. */

    /* The memory apart from the scratch. `home_bytes` lie on the device that holds the arrays, and
     * `host_bytes` are always on the host. */
    int64_t home_bytes, host_bytes;
};

/* Returns the size of this rank's part of one item's spectrum. */
static inline int64_t sb_modes_bytes(const struct sb_layout *layout)
{
    return layout->fft.request.batch ? layout->fft.spectrum.array.distance : 0;
}

/* Returns the transform of one item, without its axes of length 1. Unless `grid_axes` is NULL, it
 * gets the axis in a struct sb_grid of each axis that remains. */
struct sb_fft_spec sb_describe_item(const struct sb_problem *problem, int ranks, int *grid_axes);

bool sb_strategy_applies(struct sb_strategy strategy, const struct sb_problem *problem,
                         const struct sb_resources *resources);

/* sb_lay_out() decides everything except how many transforms a pass does at a time. sb_fit_passes()
 * then chooses that, so that the passes need at most `bytes` of scratch. */
struct sb_layout sb_lay_out(const struct sb_problem *problem, struct sb_strategy strategy,
                            const struct sb_resources *resources);
void sb_fit_passes(struct sb_layout *layout, const struct sb_device *device, int64_t bytes);

#endif
