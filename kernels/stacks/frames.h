/* Filters of single frames. A pixel beyond the edge has the value of the nearest pixel on the edge.
 * The filters run in the queue SB_COMPUTE. */
#ifndef SB_FRAMES_H
#define SB_FRAMES_H

#include "kernels/base/device.h"

/* An int must hold an index along a side, plus a shift that is as long as the side. */
#define SB_LONGEST_SIDE (1 << 29)

/* Whole frames, or the same band of rows of each frame. The source has every row that the result
 * needs. */
struct sb_frames {
    const void *source;
    void *result;
    int64_t count;
    int columns, source_rows, result_rows;
    int top; /* The result's first row, counted from the source's first row. */
};

/* The taps are the weights of a separable convolution, which is computed in floats. result[y, x] is
 * the sum over i and j of
 *
 *     weights[0][i] weights[1][j] source[y + starts[0] + i, x + starts[1] + j]
 *
 * A weight of 0 is skipped, so that it spreads no NaN. */
struct sb_taps {
    int count;
    const int32_t *starts; /* [frames][2] */
    const float *weights;  /* [frames][2][count] */
};

/* With more taps than this, a GPU needs scratch memory as large as the result. */
enum { SB_MOST_FUSED_TAPS = 33 };

void sb_convolve(const struct sb_device *device, struct sb_frames frames, struct sb_taps taps,
                 void *scratch);

/* Sobel's gradient is taken in double precision, in SciPy's order, and rounded once. */
struct sb_sobel {
    enum sb_precision precision; /* The precision of the source. */
    bool euclidean;
    bool to_bytes; /* The result is truncated and clamped to bytes, and not stored as floats. */
    double scale;
};

void sb_find_edges(const struct sb_device *device, struct sb_frames frames, struct sb_sobel sobel);

/* The GPU's parts of sb_convolve() and sb_find_edges(). */
void sb_cuda_convolve(const struct sb_device *device, struct sb_frames frames, struct sb_taps taps,
                      void *scratch);
void sb_cuda_convolve_long(const struct sb_device *device, struct sb_frames frames,
                           struct sb_taps taps, void *scratch);
void sb_cuda_sobel(const struct sb_device *device, struct sb_frames frames, struct sb_sobel sobel);

#endif
