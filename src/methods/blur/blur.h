/* The streams of blur and deblur. */
#ifndef SB_BLUR_STREAM_H
#define SB_BLUR_STREAM_H

#include "kernels/blur/lucy.h"
#include "src/methods/blur/operator.h"
#include "src/methods/stacks/stack.h"

/* The first estimate of Richardson-Lucy. */
enum sb_lucy_start { SB_FLAT_START, SB_INPUT_START };

struct sb_blur {
    struct sb_stack stack;
    struct sb_blur_operator forward;
    int64_t iterations; /* Of Richardson-Lucy. With 0 the stack is blurred. */
    enum sb_lucy_start start;
    double brightest; /* The greatest sum of a kernel. */
    float *weights;   /* Of the corrections, once the first block has made them. */
};

/* Collective. The kernels that --psf names, which must suit the stack. */
struct sb_psf sb_read_psf(struct sb_job *job, const char *location, const struct sb_stack *stack,
                          bool is_for_deblur);

/* One that the job owns. */
struct sb_blur *sb_new_blur(struct sb_job *job, struct sb_stack stack, struct sb_psf psf,
                            int64_t iterations);

struct sb_stream sb_blur_stream(struct sb_blur *blur);

#endif
