/* The streams of psf: a lens moved by each pose, and the sum of that over the poses. */
#ifndef SB_SHAKE_STREAM_H
#define SB_SHAKE_STREAM_H

#include "src/methods/blur/lens.h"
#include "src/methods/blur/poses.h"
#include "src/run/stream/stream.h"

struct sb_shake {
    struct sb_blur_axis axes[2];
    struct sb_poses poses;
    struct sb_lens lens;

    struct sb_trails trails; /* Their box. */
    double most_lost;        /* The share of a kernel's light, among this rank's. */
};

/* In both streams. */
enum { SB_KERNELS_OPERAND };

/* Each has a frame for each kernel that it makes. */
struct sb_stream sb_basis_stream(struct sb_shake *shake);
struct sb_stream sb_psf_stream(struct sb_shake *shake);

/* The side of a kernel that holds all the light along an axis. */
int64_t sb_needed_taps(const struct sb_shake *shake, int axis);

#endif
