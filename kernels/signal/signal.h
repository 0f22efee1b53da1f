/* The steps between the transforms of resampling, in single precision. They run in SB_COMPUTE. */
#ifndef SB_SIGNAL_H
#define SB_SIGNAL_H

#include "kernels/base/device.h"
#include "kernels/pointwise/complex.h"

/* Spectra of real signals, `pitch` apart.
 *
 * With twiddles they are folded: each is the complex transform of half the length, over pairs of
 * samples. Such transforms need no padding, so signals can be joined and cut anew where they lie,
 * and unfolding costs no pass of its own.
 *
 * A folded spectrum may come in several `parts`: part r has the modes r, r + parts, and so on. */
struct sb_spectra {
    struct sb_complex *modes;
    int64_t pitch;
    int length;                        /* Of the signal. */
    const struct sb_complex *twiddles; /* exp(-2 pi i k / length) up to k = length / 2, or NULL. */
    int parts;
};

enum { SB_MOST_PAIRS = 20, SB_MOST_PARTS = 2 * SB_MOST_PAIRS + 1, SB_PART_GRAIN = 8 };

/* For n pairs of samples in p parts. The roots past p / 2 of a row may be anything finite. */
struct sb_splitting {
    /* [p / 2 + 1][SB_MOST_PAIRS]: exp(-2 pi i r (s + 1) / p) */
    const struct sb_complex *roots;
    const struct sb_complex *twiddles; /* [p][n / p]: exp(-2 pi i r t / n) */
};

/* Prepares signals, where they lie, so that a transform of each part gives `spectra`. The number
 * of parts is odd, and their length a multiple of SB_PART_GRAIN. */
void sb_split_signals(const struct sb_device *device, int64_t count, struct sb_spectra spectra,
                      struct sb_splitting splitting);

/* Mode j of the result is `gain` times mode `first` + j of the source up to j = `last`, which has
 * `last_gain` instead, and is 0 beyond. */
struct sb_band {
    int first, last;
    float gain, last_gain;
};

void sb_cut_band(const struct sb_device *device, int64_t count, struct sb_spectra source,
                 struct sb_band band, struct sb_spectra result);

/* Of each of `streams` signals, `rows` rows of `length` samples that are `pitch` apart. */
struct sb_sample_rows {
    float *samples;
    int64_t streams, pitch;
    int rows, length;
};

/* Sample i of a stream lies at (start + i step) / unit in its signal, and from i = `count` on it is
 * 0. The signal's last value is held. */
struct sb_sampling {
    const float *signals;
    int64_t signal_length;
    int64_t start, step, unit, count;
    bool is_nearest;
    bool starts_odd; /* Where the signal starts in the whole stream: ties go to the even index. */
};

void sb_take_samples(const struct sb_device *device, struct sb_sampling sampling,
                     struct sb_sample_rows result);

/* Joins the rows of each stream, and keeps its first `count` samples. */
void sb_join_rows(const struct sb_device *device, struct sb_sample_rows source, int64_t count,
                  float *result);

#endif
