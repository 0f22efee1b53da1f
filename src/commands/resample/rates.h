/* Turns the user's rates into whole numbers of samples. */
#ifndef SB_CLOCKS_H
#define SB_CLOCKS_H

#include "kernels/base/types.h"
#include "src/methods/signal/schedule.h"

struct sb_sample_rates {
    enum sb_resampling method;
    double rate_in, rate_out, band_start;
    int64_t block; /* 0 for the default. */
};

/* Refuses rates that cannot work, whatever the input. */
void sb_check_rates(const struct sb_sample_rates *rates);

/* Schedules a stream of `samples`. `snapshot` is the length of a snapshot, or 0 for a time series.
 */
struct sb_resampling_schedule sb_make_schedule(const struct sb_sample_rates *rates, int64_t samples,
                                               int64_t snapshot);

#endif
