/* How the lines of a pass are dealt out to blocks and threads. */
#ifndef SB_CUDA_TILING_H
#define SB_CUDA_TILING_H

#include "kernels/cuda/fft/schedule.h"

/* What a kernel is compiled for. So many threads on a multiprocessor leave each the registers for
 * the largest radix. Columns gain most from few stages, and rows from many threads. */
enum {
    SB_SINGLE_COLUMN_RADIX = 36,
    SB_SINGLE_COLUMN_THREADS = 512,
    SB_DOUBLE_COLUMN_RADIX = 25,
    SB_DOUBLE_COLUMN_THREADS = 384,
    SB_ROW_RADIX = 16,
    SB_SINGLE_ROW_THREADS = 1024,
    SB_DOUBLE_ROW_THREADS = 512,
};

/* Above 16, only products of 2, 3, 5 and 7 are worth their code. */
#define SB_IS_RADIX(r) ((r) <= 16 || (32 * 27 * 25 * 7) % (r) == 0)

/* The primes from 17 to 31 are radices in kernels of their own, beside the most useful others. */
enum { SB_PRIME_RADIX = 31, SB_SINGLE_PRIME_THREADS = 512, SB_DOUBLE_PRIME_THREADS = 256 };

#define SB_IS_RADIX_WITH_PRIMES(r) ((r) <= 20 || (r) == 23 || (r) == 24 || (r) == 29 || (r) == 31)

/* Bluestein's algorithm chooses its own length, so a few even radices do. A set has a bit for each.
 * The inner ones serve between the first stage and the last. */
enum { SB_SINGLE_CHIRP_THREADS = 512, SB_DOUBLE_CHIRP_THREADS = 256 };

#define SB_RADIX(r) (UINT64_C(1) << (r))
#define SB_INNER_CHIRP_RADICES                                                                     \
    (SB_RADIX(6) | SB_RADIX(8) | SB_RADIX(10) | SB_RADIX(12) | SB_RADIX(16) | SB_RADIX(20) |       \
     SB_RADIX(24) | SB_RADIX(32))
#define SB_SINGLE_CHIRP_RADICES                                                                    \
    (SB_INNER_CHIRP_RADICES | SB_RADIX(14) | SB_RADIX(18) | SB_RADIX(28) | SB_RADIX(30) |          \
     SB_RADIX(36))
#define SB_DOUBLE_CHIRP_RADICES (SB_SINGLE_CHIRP_RADICES % SB_RADIX(33)) /* Those below 33. */

/* Each method has its own kernels. The largest prime factor of a length decides among them. */
enum sb_fft_method { SB_SMOOTH, SB_WITH_PRIMES, SB_WITH_CHIRP };

/* A cluster lies within a group of about this many multiprocessors. */
enum { SB_CLUSTER_GROUP = 16 };

/* The system takes some shared memory for each block, and a site has 16 bits for its mode. */
enum { SB_WARP = 32, SB_RESERVED_BYTES = 1024, SB_LONGEST_LINE = UINT16_MAX };

/* What a GPU offers. */
struct sb_gpu_limits {
    int shared_bytes; /* That one block may have. */
    int most_shares;  /* Blocks in a cluster. */
    int cache_bytes;  /* Of the second level. */
};

struct sb_tiling {
    struct sb_radices radices; /* None if the length cannot be done. */
    int lines, threads;        /* Of a block. */
    enum sb_fft_method method;
};

struct sb_tiling sb_tile_columns(const struct sb_gpu_limits *limits, enum sb_precision precision,
                                 int64_t length);
struct sb_tiling sb_tile_rows(const struct sb_gpu_limits *limits, enum sb_precision precision,
                              int64_t length);

#endif
