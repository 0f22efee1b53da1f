/* Resampling as a stream, whose frames are the signals and whose rows are the schedule's blocks. */
#ifndef SB_RESAMPLER_H
#define SB_RESAMPLER_H

#include "src/io/input.h"
#include "src/methods/signal/schedule.h"
#include "src/methods/signal/transforms.h"
#include "src/run/owner.h"
#include "src/run/resources.h"
#include "src/run/stream/stream.h"

struct sb_resampler {
    struct sb_input *input;
    int64_t streams;
    int64_t channels, snapshot; /* Of spectra, in and out. Both are 1 for a time series. */
    enum sb_resampling method;
    struct sb_resampling_schedule schedule;

    /* The rest follows the size of a block. */
    int64_t work_limit;
    struct sb_transforms snapshots, analysis, synthesis;
    /* The joined snapshots are the blocks already; the inverses make the result where it belongs.
     */
    bool skips_sampling, skips_joining;
    int64_t blocks_at, results_at, work_at; /* In the scratch, which starts with the snapshots. */
};

enum { SB_SIGNAL_OPERAND, SB_SERIES_OPERAND };

/* The owner gets the resampler. */
struct sb_resampler *sb_new_resampler(const struct sb_resources *resources, struct sb_owner *owner);

struct sb_stream sb_resampler_stream(struct sb_resampler *resampler);

#endif
