/* smooth and shift: both weigh the pixels near a place, one axis after the other. */
#ifndef SB_CONVOLUTION_H
#define SB_CONVOLUTION_H

#include "src/methods/stacks/stack.h"

enum sb_weighting { SB_LINEAR, SB_CUBIC, SB_GAUSSIAN };

struct sb_convolution {
    struct sb_stack stack;
    enum sb_weighting weighting;
    double sigma;
    /* dx and dy: of the first frame, and `shift_step` further on of each next one. Or NULL. */
    const double *shifts;
    int shift_step;
};

int sb_tap_count(const struct sb_convolution *convolution);

/* Whether sb_convolve() needs scratch: a float for each pixel of the result. */
static inline bool sb_takes_two_passes(const struct sb_device *device, int taps)
{
    return !device->is_host && taps > SB_MOST_FUSED_TAPS;
}

/* The cubic spline through the pixels depends on all of them, but on one that is this far away by
 * less than a float's rounding. So it needs no pass over the whole frame, and NaN stays local. */
enum { SB_CUBIC_REACH = 12 };

/* The weight of a pixel in the B-spline's coefficient so far from it. */
double sb_spline_response(int distance);

/* Sets a frame's weights along y (axis 0) or x, and returns the offset of the pixel that the first
 * one is for. `weights` may be NULL. */
int32_t sb_weigh_taps(const struct sb_convolution *convolution, int64_t frame, int axis,
                      float *weights);

struct sb_stream sb_convolution_stream(struct sb_convolution *convolution);

#endif
