/* Turns the user's rates into whole numbers of samples. */
#ifndef SB_COMMANDS_RESAMPLE_RATES_H
#define SB_COMMANDS_RESAMPLE_RATES_H

#include "kernels/base/types.h"
#include "src/methods/signal/schedule.h"

struct sb_sample_rates {
    enum sb_resampling method;
    double rate_in, rate_out, band_start;
    int64_t block; /* 0 chooses the default length. */
};

/* Refuses rates that cannot work with any input. */
void sb_check_rates(const struct sb_sample_rates *rates);

/* Divides a stream of `samples` samples into blocks. If the input holds spectra, `snapshot` is the
 * number of samples behind one spectrum. For a time series it is 0. */
struct sb_resampling_schedule sb_make_schedule(const struct sb_sample_rates *rates, int64_t samples,
                                               int64_t snapshot);

#endif
