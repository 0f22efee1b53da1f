/* How threads transform lines of one length in shared memory.
 *
 * The length is a product of radices, so a line is an array with one axis for each of them. A stage
 * transforms along one of those axes, in place, after multiplying by twiddles. Each of its short
 * transforms is a butterfly, which one thread does in its registers. The modes end up in the order
 * of their reversed digits, which costs nothing, since the last stage stores each in its place.
 *
 * The blocks of a cluster can share a line. Each holds a part of the first axis, so only the stage
 * along that axis reaches into the other blocks' memory.
 *
 * Tables tell every butterfly where to work. So one kernel serves all lengths, and nothing has to
 * be compiled for a plan. */
#ifndef SB_CUDA_SCHEDULE_H
#define SB_CUDA_SCHEDULE_H

#include "kernels/base/device.h"

enum { SB_MOST_STAGES = 6, SB_LARGEST_RADIX = 36 };

/* The twiddles of so many modes lie side by side, and then come their next ones. */
enum { SB_TWIDDLE_RUN = 16 };

struct sb_radices {
    int count;
    int radix[SB_MOST_STAGES];
    int shares; /* The blocks that share a line. It divides the first radix. */
};

/* A bound on the pitch of a schedule with these radices, which multiply to `length`. */
int64_t sb_most_places(const struct sb_radices *radices, int64_t length);

/* A place in a block's part of a line, and the mode that belongs there. */
struct sb_site {
    uint16_t place, mode;
} __attribute__((aligned(4)));

/* A count, with what divides by it: n / count is the high word of 2n times the reciprocal, if n
 * times the count is below 2^31. */
struct sb_count {
    uint32_t count, reciprocal;
};

static inline struct sb_count sb_count_of(int64_t count)
{
    struct sb_count both = {(uint32_t)count, (uint32_t)sb_ceil_div(INT64_C(1) << 31, count)};
    return both;
}

/* The tables of a stage are given as offsets, in bytes. */
struct sb_stage {
    int radix;
    int step;                    /* Places from one element of a butterfly to the next. */
    int span;                    /* The length over the radix. */
    struct sb_count butterflies; /* In one block's part of a line. */
    /* Where each butterfly starts. The mode is the row of its twiddles. In the last stage that row
     * is the butterfly's own number, and the mode is that of its first result. */
    uint32_t sites;
    uint32_t twiddles; /* The first stage has none, and its offset must be 0. */
};

struct sb_schedule {
    int length, shares; /* The length leaves out the padding of a convolution. */
    int pitch; /* Places in a block's part of a line. Gaps spread the butterflies over the banks. */
    int stage_count;
    struct sb_stage stages[SB_MOST_STAGES];
    struct sb_count first_axis;
    uint32_t held_digits; /* The indices of the first axis that a block holds. */
    /* The block that holds each index of the first axis, and the place where it starts there. */
    uint32_t holder[SB_LARGEST_RADIX], start[SB_LARGEST_RADIX];

    const char *tables; /* Each block of a cluster has its own, `table_bytes` after the last. */
    uint32_t table_bytes;
    /* The factors of a convolution, in a row for each butterfly of the first and of the last stage.
     */
    uint32_t chirp, spectrum;
    uint32_t modes; /* The last table, which has the sites of the block's modes in their order. */
};

/* Tables that are being written on the host, for their address on the device. Without `host` they
 * are only measured. */
struct sb_tables {
    struct sb_arena device;
    char *host;
    bool has_failed;
};

struct sb_factor {
    double re, im;
};

/* A line of `length` points is multiplied by `chirp`, padded, and its modes by `spectrum`. Both
 * have the padded length, and are NULL if the tables are only measured. */
struct sb_convolution {
    int length;
    const struct sb_factor *chirp, *spectrum;
};

/* Going backwards through the axes, a schedule starts at the sites of the modes, and ends in order.
 *
 * `convolution` is usually NULL. With one, the first radix is even, the line is no longer than its
 * padding, and the sites of the modes are those of the points, where it leaves its results. */
struct sb_schedule sb_schedule_stages(enum sb_precision precision, const struct sb_radices *radices,
                                      bool is_backwards, const struct sb_convolution *convolution,
                                      struct sb_tables *tables);

/* exp(-2 pi i k / length). Whole quarter turns are taken out exactly. */
struct sb_factor sb_root(int64_t k, int64_t length);

/* Tabulates exp(-2 pi i k / length) for every k below `count`. */
const void *sb_tabulate_roots(struct sb_tables *tables, enum sb_precision precision, int64_t length,
                              int64_t count);

#endif
