/* Chooses the tiling of a pass: the radices of its stages, and how many lines and threads a block
 * has. schedule.h explains radices and stages. */
#ifndef SB_CUDA_TILING_H
#define SB_CUDA_TILING_H

#include "kernels/cuda/fft/schedule.h"

/* The largest radix and the most threads for which each kernel is compiled. With this many threads
 * on a multiprocessor, each thread has enough registers for the largest radix. Columns gain most
 * from having few stages, and rows from having many threads. */
enum {
    SB_SINGLE_COLUMN_RADIX = 36,
    SB_SINGLE_COLUMN_THREADS = 512,
    SB_DOUBLE_COLUMN_RADIX = 25,
    SB_DOUBLE_COLUMN_THREADS = 384,
    SB_ROW_RADIX = 16,
    SB_SINGLE_ROW_THREADS = 1024,
    SB_DOUBLE_ROW_THREADS = 512,
};

/* Above 16, only products of 2, 3, 5 and 7 are worth the code that a radix adds to a kernel. */
#define SB_IS_RADIX(r) ((r) <= 16 || (32 * 27 * 25 * 7) % (r) == 0)

/* The primes from 17 to 31 are radices in separate kernels, which also have the most useful of the
 * other radices. */
enum { SB_PRIME_RADIX = 31, SB_SINGLE_PRIME_THREADS = 512, SB_DOUBLE_PRIME_THREADS = 256 };

#define SB_IS_RADIX_WITH_PRIMES(r) ((r) <= 20 || (r) == 23 || (r) == 24 || (r) == 29 || (r) == 31)

/* Bluestein's algorithm chooses its own padded length, so a few even radices are enough. A set of
 * radices has one bit for each. Only the inner radices can be used between the first stage and the
 * last. */
enum { SB_SINGLE_CHIRP_THREADS = 512, SB_DOUBLE_CHIRP_THREADS = 256 };

#define SB_RADIX(r) (UINT64_C(1) << (r))
#define SB_INNER_CHIRP_RADICES                                                                     \
    (SB_RADIX(6) | SB_RADIX(8) | SB_RADIX(10) | SB_RADIX(12) | SB_RADIX(16) | SB_RADIX(20) |       \
     SB_RADIX(24) | SB_RADIX(32))
#define SB_SINGLE_CHIRP_RADICES                                                                    \
    (SB_INNER_CHIRP_RADICES | SB_RADIX(14) | SB_RADIX(18) | SB_RADIX(28) | SB_RADIX(30) |          \
     SB_RADIX(36))
#define SB_DOUBLE_CHIRP_RADICES (SB_SINGLE_CHIRP_RADICES % SB_RADIX(33)) /* These are below 33. */

/* Each method has its own kernels, and the largest prime factor of a length decides among them.
 * SB_SMOOTH takes factors up to 13, SB_WITH_PRIMES takes them up to 31, and SB_WITH_CHIRP is
 * Bluestein's algorithm. */
enum sb_fft_method { SB_SMOOTH, SB_WITH_PRIMES, SB_WITH_CHIRP };

/* The hardware runs a cluster within one group of about this many multiprocessors. */
enum { SB_CLUSTER_GROUP = 16 };

/* CUDA reserves SB_RESERVED_BYTES of shared memory for each block. The length of a line is limited
 * because struct sb_site has 16 bits for a mode. */
enum { SB_WARP = 32, SB_RESERVED_BYTES = 1024, SB_LONGEST_LINE = UINT16_MAX };

/* What a GPU offers. */
struct sb_gpu_limits {
    int shared_bytes; /* The most shared memory that one block may have. */
    int most_shares;  /* The most blocks that a cluster may have. */
    int cache_bytes;  /* The size of the L2 cache. */
};

struct sb_tiling {
    struct sb_radices radices; /* Their count is 0 if the kernels cannot take the length. */
    int lines, threads;        /* The lines and the threads of one block. */
    enum sb_fft_method method;
};

struct sb_tiling sb_tile_columns(const struct sb_gpu_limits *limits, enum sb_precision precision,
                                 int64_t length);
struct sb_tiling sb_tile_rows(const struct sb_gpu_limits *limits, enum sb_precision precision,
                              int64_t length);

#endif
