/* From the user's rates to whole numbers of samples. */
#ifndef SB_CLOCKS_H
#define SB_CLOCKS_H

#include "kernels/base/types.h"

enum sb_resampling { SB_FOURIER, SB_BY_LINES, SB_BY_NEAREST };

/* The longest block, and the longest snapshot. */
#define SB_LONGEST_BLOCK (INT64_C(1) << 28)

struct sb_clocks {
    enum sb_resampling method;
    double rate_in, rate_out, band_start;
    int64_t block; /* 0 for the default. */
};

/* A signal is sampled anew every `step` / `unit` of its samples. If the band is cut, blocks of n of
 * those give m of the result, from mode k on. Otherwise n and m are one convenient length. */
struct sb_schedule {
    int64_t step, unit;
    bool cuts_band;
    int64_t n, m, k;
    int64_t samples, sampled, results; /* Of a whole stream, at each stage. */
};

/* Refuses clocks that cannot work, whatever the input. */
void sb_check_clocks(const struct sb_clocks *clocks);

/* For a stream of `samples`, in snapshots of that length, or of 0 if it is a time series. */
struct sb_schedule sb_make_schedule(const struct sb_clocks *clocks, int64_t samples,
                                    int64_t snapshot);

/* floor(a b / c), without overflow on the way. */
int64_t sb_scaled(int64_t a, int64_t b, int64_t c);

#endif
