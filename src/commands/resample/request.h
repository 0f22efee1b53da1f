/* Turns the options of resample into a struct sb_resampler. */
#ifndef SB_COMMANDS_RESAMPLE_REQUEST_H
#define SB_COMMANDS_RESAMPLE_REQUEST_H

#include "src/commands/resample/rates.h"
#include "src/methods/signal/resampler.h"
#include "src/run/job.h"

struct sb_resampling_request {
    struct sb_sample_rates rates;
    int64_t used_channels; /* 0 uses all channels. */
};

/* Describes the resampling of an array, or refuses its shape. Messages call the array `name`. The
 * caller must still set the input. */
struct sb_resampler *sb_describe_resampler(struct sb_job *job,
                                           const struct sb_resampling_request *request,
                                           const struct sb_shape *shape, bool is_complex,
                                           const char *name);

#endif
