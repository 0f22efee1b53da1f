/* From what is asked of resample to a struct sb_resampler. */
#ifndef SB_SIGNAL_REQUEST_H
#define SB_SIGNAL_REQUEST_H

#include "src/methods/signal/resampler.h"

struct sb_resampling_request {
    struct sb_clocks clocks;
    int64_t used_channels; /* 0 for all. */
};

/* All but the input. Refuses a shape that does not suit, calling it `name`. */
struct sb_resampler *sb_describe_resampler(struct sb_job *job,
                                           const struct sb_resampling_request *request,
                                           const struct sb_shape *shape, bool is_complex,
                                           const char *name);

#endif
