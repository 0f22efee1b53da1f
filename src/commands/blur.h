/* What blur and deblur share with their benchmarks. */
#ifndef SB_COMMANDS_BLUR_H
#define SB_COMMANDS_BLUR_H

#include "src/methods/blur/blur.h"

struct sb_blur_options {
    const char *psf;
    int64_t iterations; /* 0 for blur. */
    enum sb_lucy_start start;
};

#endif
