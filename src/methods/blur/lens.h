/* The blur of a lens at each node, from a mosaic of measured kernels. */
#ifndef SB_LENS_H
#define SB_LENS_H

#include "kernels/blur/shake.h"
#include "src/methods/blur/nodes.h"
#include "src/run/job.h"

struct sb_lens {
    struct sb_lenses lenses; /* In host memory that the job owns. Each sums to 1. */
    int lit[2][2];           /* The first and the last row, and column, that any has light in. */
};

/* Collective. `tiles` are those of the mosaic, along y and x. Without a location, an impulse. */
struct sb_lens sb_read_lens(struct sb_job *job, const char *location, const int64_t *tiles,
                            const struct sb_blur_axis *axes);

#endif
