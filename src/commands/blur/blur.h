/* The options of `blur` and `deblur`, which their benchmarks also use. */
#ifndef SB_COMMANDS_BLUR_H
#define SB_COMMANDS_BLUR_H

#include "src/methods/blur/blur.h"
#include "src/run/array/boxes.h"

struct sb_blur_options {
    const char *psf;
    int64_t iterations; /* It is 0 for `blur`, which does not iterate. */
    enum sb_lucy_start start;
    double background;
    int64_t dims;
    struct sb_distribution distribution; /* Only volumes are split over the ranks. */
};

#endif
