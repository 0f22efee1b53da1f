/* The steps between the transforms that resample a signal, in single precision. They run in the
 * queue SB_COMPUTE. */
#ifndef SB_SIGNAL_H
#define SB_SIGNAL_H

#include "kernels/base/device.h"
#include "kernels/pointwise/complex.h"

/* The spectra of real signals, which lie `pitch` modes apart.
 *
 * If `twiddles` is not NULL, the spectra are folded. A folded spectrum is the complex transform of
 * half the length that takes each pair of samples as one complex number. Such transforms need no
 * padding, so signals can be joined and cut again in place. Unfolding needs no pass of its own.
 *
 * A folded spectrum may come in several `parts`. Part r then has the modes r, r + parts, and so
 * on. */
struct sb_spectra {
    struct sb_complex *modes;
    int64_t pitch;
    int length;                        /* Of the signal. */
    const struct sb_complex *twiddles; /* exp(-2 pi i k / length) up to k = length / 2, or NULL. */
    int parts;
};

enum { SB_MOST_PAIRS = 20, SB_MOST_PARTS = 2 * SB_MOST_PAIRS + 1, SB_PART_GRAIN = 8 };

/* The factors for splitting a signal of n pairs of samples into p parts. In each row of `roots`,
 * the entries past p / 2 may have any finite value. */
struct sb_splitting {
    /* [p / 2 + 1][SB_MOST_PAIRS]: exp(-2 pi i r (s + 1) / p) */
    const struct sb_complex *roots;
    const struct sb_complex *twiddles; /* [p][n / p]: exp(-2 pi i r t / n) */
};

/* Prepares signals in place, so that a transform of each part gives `spectra`. The number of parts
 * must be odd, and their length a multiple of SB_PART_GRAIN. */
void sb_split_signals(const struct sb_device *device, int64_t count, struct sb_spectra spectra,
                      struct sb_splitting splitting);

/* A band of a spectrum. Mode j of the result is `gain` times mode `first` + j of the source. Mode
 * `last` has `last_gain` instead, and the modes after it are 0. */
struct sb_band {
    int first, last;
    float gain, last_gain;
};

void sb_cut_band(const struct sb_device *device, int64_t count, struct sb_spectra source,
                 struct sb_band band, struct sb_spectra result);

/* The samples of `streams` signals. Each signal has `rows` rows of `length` samples, and the rows
 * lie `pitch` floats apart. */
struct sb_sample_rows {
    float *samples;
    int64_t streams, pitch;
    int rows, length;
};

/* Says where new samples are taken from a signal. Sample i lies at the position (start + i step) /
 * unit, and the samples from i = `count` on are 0. Beyond its last sample, the signal keeps that
 * sample's value. */
struct sb_sampling {
    const float *signals;
    int64_t signal_length;
    int64_t start, step, unit, count;
    bool is_nearest;
    /* The signal starts at an odd index of the whole stream. That matters because a tie for the
     * nearest sample goes to the even index. */
    bool starts_odd;
};

void sb_take_samples(const struct sb_device *device, struct sb_sampling sampling,
                     struct sb_sample_rows result);

/* Joins the rows of each stream, and keeps its first `count` samples. */
void sb_join_rows(const struct sb_device *device, struct sb_sample_rows source, int64_t count,
                  float *result);

#endif
