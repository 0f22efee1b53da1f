/* The Euclidean distance transform, as one pass along each axis. A square here is a squared
 * distance.
 *
 * The first pass finds each voxel's square to the nearest background voxel of its own row. Each
 * later pass replaces the squares f[i] along a line by the minimum over j of f[j] + weight (i -
 * j)^2. The last pass also takes the square root. A square is infinite as long as no background has
 * been found for it. A line's result depends only on that line, and has the same bits on both
 * devices. */
#ifndef SB_DISTANCE_H
#define SB_DISTANCE_H

#include "kernels/base/device.h"
#include "kernels/stacks/foreground.h"

/* A later pass looks first at a voxel's near neighbours, which are up to this many steps away. */
enum { SB_NEAR_STEPS = 32 };

/* The two arrays are [outer][length][inner], without gaps, and do not overlap. */
struct sb_distance_pass {
    const void *from;
    void *to;
    int64_t outer, inner;
    int length;
    double weight;               /* The square of the distance between neighbours on a line. */
    enum sb_precision precision; /* The precision of the squares. */

    /* The first pass reads an image, and its `inner` is 1. */
    bool is_first;
    enum sb_precision image_precision;
    struct sb_foreground foreground;

    /* The last pass writes floats: the roots of the squares, times `scale`. */
    bool is_last;
    double scale;
};

static inline int64_t sb_bytes_read(const struct sb_distance_pass *pass)
{
    return sb_real_bytes(pass->is_first ? pass->image_precision : pass->precision);
}

static inline int64_t sb_bytes_written(const struct sb_distance_pass *pass)
{
    return sb_real_bytes(pass->is_last ? SB_SINGLE : pass->precision);
}

int64_t sb_distance_scratch_bytes(const struct sb_distance_pass *pass);

/* Runs in SB_COMPUTE. */
void sb_run_distance_pass(const struct sb_device *device, const struct sb_distance_pass *pass,
                          void *scratch);

/* The GPU's part of sb_run_distance_pass(). */
void sb_cuda_distance_pass(const struct sb_device *device, const struct sb_distance_pass *pass,
                           void *scratch);

#endif
