/* A schedule says how the threads of a block transform lines of one length in shared memory. A line
 * is the input of one 1-D transform, and a place is an index into the shared memory of a line.
 *
 * The length is a product of small factors, the radices. For example, a line of 60 points can be
 * seen as an array of 3 x 4 x 5, with one axis for each radix. A stage multiplies the line by
 * twiddle factors, and then transforms it in place along one of those axes. Each short transform of
 * a stage is called a butterfly, and one thread does it in its registers. The modes end up in
 * digit-reversed order. That costs nothing, since the last stage stores each mode at its right
 * address.
 *
 * The blocks of a cluster can share a line, and each block's part is called a share. A block holds
 * a part of the first axis, so only the stage along that axis reaches into the other blocks'
 * memory.
 *
 * Tables tell every butterfly where to work. So one kernel serves all lengths, and nothing has to
 * be compiled for a plan. */
#ifndef SB_CUDA_SCHEDULE_H
#define SB_CUDA_SCHEDULE_H

#include "kernels/base/arena.h"
#include "kernels/base/device.h"

enum { SB_MOST_STAGES = 6, SB_LARGEST_RADIX = 36 };

/* A table of twiddle factors has a row for each mode, and interleaves this many rows. Their first
 * factors lie side by side, then their second factors, and so on. */
enum { SB_TWIDDLE_RUN = 16 };

struct sb_radices {
    int count;
    int radix[SB_MOST_STAGES];
    int shares; /* The number of blocks that share a line. It divides the first radix. */
};

/* Returns an upper bound on the `pitch` of a schedule with these radices, whose product is
 * `length`. */
int64_t sb_most_places(const struct sb_radices *radices, int64_t length);

/* A site is a place in a block's part of a line, together with the mode that belongs there. */
struct sb_site {
    uint16_t place, mode;
} __attribute__((aligned(4)));

/* A count, with a reciprocal for fast division by it. n / count is the high word of 2n times the
 * reciprocal, provided that n times the count is below 2^31. */
struct sb_count {
    uint32_t count, reciprocal;
};

static inline struct sb_count sb_count_of(int64_t count)
{
    struct sb_count both = {(uint32_t)count, (uint32_t)sb_ceil_div(INT64_C(1) << 31, count)};
    return both;
}

/* One stage. `sites` and `twiddles` are offsets in bytes into the schedule's tables. */
struct sb_stage {
    int radix;
    int step;                    /* The places from one element of a butterfly to the next. */
    int span;                    /* The length of the transform divided by the radix. */
    struct sb_count butterflies; /* Their number in one block's part of a line. */
    /* This table has a site for each butterfly. Its place is where the butterfly starts, and its
     * mode is the row of the butterfly's twiddle factors. The last stage differs: there the row is
     * the butterfly's own number, and the mode is that of the butterfly's first result. */
    uint32_t sites;
    uint32_t twiddles; /* The first stage has no twiddle factors, and its offset must be 0. */
};

struct sb_schedule {
    int length, shares; /* The length leaves out the padding of a convolution. */
    /* The number of places in a block's part of a line. It includes gaps, which spread the
     * butterflies over the banks of shared memory. */
    int pitch;
    int stage_count;
    struct sb_stage stages[SB_MOST_STAGES];
    /* The length of the first axis, which is the first radix. */
    struct sb_count first_axis;
    uint32_t held_digits; /* The number of indices of the first axis that one block holds. */
    /* For each index of the first axis, these give the block that holds it and its first place in
     * that block. */
    uint32_t holder[SB_LARGEST_RADIX], start[SB_LARGEST_RADIX];

    /* Each block of a cluster has its own tables. They lie `table_bytes` apart. */
    const char *tables;
    uint32_t table_bytes;
    /* The offsets of a convolution's factors. `chirp` has a row for each butterfly of the first
     * stage, and `spectrum` has a row for each butterfly of the last stage. */
    uint32_t chirp, spectrum;
    /* The offset of the last table, which lists the sites of the block's modes in rising order. */
    uint32_t modes;
};

/* Tables under construction. They are written to `host`, and `device` gives them the addresses that
 * they will have on the GPU. If `host` is NULL, the tables are only measured. */
struct sb_tables {
    struct sb_arena device;
    char *host;
    bool has_failed;
};

struct sb_factor {
    double re, im;
};

/* The factors of a convolution. A line of `length` points is multiplied by `chirp`, padded and
 * transformed, and its modes are multiplied by `spectrum`. Both arrays have the padded length. They
 * are NULL if the tables are only measured. */
struct sb_convolution {
    int length;
    const struct sb_factor *chirp, *spectrum;
};

/* Makes a schedule, and adds its tables to `tables`. With `is_backwards`, the stages take the axes
 * in reverse order. Such a schedule finds the modes at the sites where a forward one leaves them,
 * and ends with the points in their natural order.
 *
 * `convolution` is usually NULL. If it is given, the first radix must be even, and the line must be
 * no longer than its padding. The table `modes` then has the sites of the line's points, where the
 * convolution leaves its results. */
struct sb_schedule sb_schedule_stages(enum sb_precision precision, const struct sb_radices *radices,
                                      bool is_backwards, const struct sb_convolution *convolution,
                                      struct sb_tables *tables);

/* Returns exp(-2 pi i k / length). Whole quarter turns are taken out of the angle exactly. */
struct sb_factor sb_root(int64_t k, int64_t length);

/* Tabulates exp(-2 pi i k / length) for every k below `count`. */
const void *sb_tabulate_roots(struct sb_tables *tables, enum sb_precision precision, int64_t length,
                              int64_t count);

#endif
