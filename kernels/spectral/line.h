/* The pointwise steps of a 1-D transform that is split over the ranks. mpi/fft/line.h says how they
 * fit together. They run in the queue SB_COMPUTE.
 *
 * Phases are computed from whole numbers, and are reduced to an eighth of a turn before they are
 * rounded to the precision of the data. So their error does not grow with the length. */
#ifndef SB_SPECTRAL_LINE_H
#define SB_SPECTRAL_LINE_H

#include "kernels/base/device.h"

/* Some neighbouring columns of a complex matrix. */
struct sb_twiddles {
    enum sb_precision precision;
    enum sb_direction direction;
    void *data;
    int64_t rows, pitch; /* `pitch` counts the elements from one row to the next. */
    struct sb_range columns;
    int64_t length; /* The number of elements in the whole matrix. */
    double scale;
};

/* Multiplies element (k, n) by scale * exp(-2 pi i k n / length), or in an inverse by the
 * conjugate.
 */
void sb_twiddle(const struct sb_device *device, const struct sb_twiddles *twiddles);

/* A segment is a range of consecutive elements of a line. A forward step reads `before` and writes
 * `after`, and an inverse step goes the other way. Unless a function says otherwise, both arrays
 * are complex and may be the same array. */
struct sb_segment {
    enum sb_precision precision;
    enum sb_direction direction;
    void *before, *after;
    const void *operand;
    struct sb_range range;
    int64_t length; /* Of the complex transform. */
};

/* Multiplies element n by exp(-pi i n^2 / length), or in an inverse by the conjugate. Elements from
 * `length` on become 0. */
void sb_chirp(const struct sb_device *device, const struct sb_segment *segment);

/* Fills `after` with the filter of Bluestein's algorithm. The filter is the conjugate chirp divided
 * by `period`. It lies on both sides of 0 in a periodic line of `period` elements. */
void sb_make_chirp_filter(const struct sb_device *device, const struct sb_segment *segment,
                          int64_t period);

/* Multiplies by `operand`, or in an inverse by its conjugate. */
void sb_apply_response(const struct sb_device *device, const struct sb_segment *segment);

/* Turns real numbers into complex ones. `before` is real, and must not overlap `after`. An inverse
 * takes the real parts. */
void sb_widen(const struct sb_device *device, const struct sb_segment *segment);

/* Prepares a real inverse transform of odd length. It doubles the positive frequencies and clears
 * the negative ones, so that the field is the real part of the complex inverse. */
void sb_drop_negative_modes(const struct sb_device *device, const struct sb_segment *segment);

/* A line of 2 * length reals can be transformed as `length` complex numbers, by taking the reals in
 * pairs. This function turns that complex spectrum into the length + 1 modes of the real line, or
 * back in an inverse. `operand` has the elements length - k of the source for all k of the range,
 * in their natural order. A forward step does not use element `length` of the source. */
void sb_untangle(const struct sb_device *device, const struct sb_segment *segment);

#endif
