/* Plans Bluestein's algorithm, which transforms lengths that have a large prime factor.
 *
 * The chirp is c(n) = exp(-pi i n^2 / length). Mode k of a line x is c(k) times the sum over n of
 * x(n) c(n) conj(c(k - n)). This sum is a convolution, so it can be done by transforms of a padded
 * line. The padded length can be any length that is at least twice the line's. */
#ifndef SB_CUDA_CHIRP_H
#define SB_CUDA_CHIRP_H

#include "kernels/cuda/fft/tiling.h"

/* The kernels rely on a line filling at least this many eighths of its padded length. */
enum { SB_LEAST_FILLED_EIGHTHS = 3 };

/* Chooses the tiling for a line of `length` points, and so the padded length, which is the product
 * of the tiling's radices. */
struct sb_tiling sb_tile_with_chirp(const struct sb_gpu_limits *limits, enum sb_precision precision,
                                    int64_t length, bool is_columns);

/* Makes the schedule of the convolution. Sets `has_failed` in the tables if the host has no memory
 * left. */
struct sb_schedule sb_schedule_chirp(enum sb_precision precision, const struct sb_radices *radices,
                                     int64_t length, struct sb_tables *tables);

#endif
