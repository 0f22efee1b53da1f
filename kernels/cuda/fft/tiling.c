/* Every tiling with the fewest stages is given a cost, and the cheapest is taken. The weights were
 * fitted to the times of several thousand tilings on an H100, where the choice is on average 2%
 * slower than the best. */
#include "kernels/cuda/fft/tiling.h"

#include <math.h>

#include "kernels/cuda/fft/chirp.h"

enum { MOST_BLOCKS = 32 };

struct weights {
    double idle;   /* Threads without a butterfly, over those with one. */
    double waits;  /* Rounds of loads for every 128 KiB that a multiprocessor holds. */
    double uneven; /* The mean radix, over the least that it can be. */
    double alone;  /* One over the blocks on a multiprocessor, which hide each other's waits. */
    double full;   /* Every 64 KiB of shared memory beyond 160, which the first cache loses. */
    double inner;  /* `alone` again for each stage that neither loads nor stores. */
    double narrow; /* The square of 128 over the bytes that a tile takes from a row. */
    double cluster, share;
    double stranded; /* The part of a group of multiprocessors that no cluster can use. */
};

struct search {
    const struct sb_gpu_limits *limits;
    const struct weights *weights;
    void (*try_shapes)(struct search *search, struct sb_radices radices);
    int length, element_bytes, largest_radix, most_threads;
    bool is_columns;
    struct sb_tiling best;
    double least_cost;
    bool has_primes;
};

/* A little more than the schedule will need. Only columns keep their tables there. */
static int64_t shared_bytes(const struct search *search, const struct sb_tiling *tiling)
{
    const struct sb_radices *radices = &tiling->radices;
    int64_t held = search->length / radices->shares, bytes = 0;
    for (int i = 1, modes = radices->radix[0] / radices->shares;
         search->is_columns && i < radices->count; modes *= radices->radix[i++])
        bytes +=
            sb_round_up(modes, SB_TWIDDLE_RUN) * (radices->radix[i] - 1) * search->element_bytes +
            held / radices->radix[i] * (int64_t)sizeof(struct sb_site) + 256;
    return bytes + sb_most_places(radices, search->length) * tiling->lines * search->element_bytes;
}

static int64_t rounds(const struct search *search, const struct sb_tiling *tiling, int stage)
{
    const struct sb_radices *radices = &tiling->radices;
    int64_t butterflies = sb_ceil_div(search->length / radices->radix[stage], radices->shares);
    return sb_ceil_div(butterflies * tiling->lines, tiling->threads);
}

static void try_tiling(struct search *search, struct sb_tiling tiling)
{
    const struct sb_radices *radices = &tiling.radices;
    const struct weights *weights = search->weights;
    int64_t bytes = shared_bytes(search, &tiling) + SB_RESERVED_BYTES;
    double blocks = (double)sb_min(
        sb_min((search->limits->shared_bytes + SB_RESERVED_BYTES) / bytes, MOST_BLOCKS),
        search->most_threads / sb_round_up(tiling.threads, SB_WARP));
    if (blocks < 1)
        return;

    double held = blocks * search->length / radices->shares * tiling.lines, turns = 0, sum = 0;
    for (int i = 0; i < radices->count; i++) {
        turns += (double)rounds(search, &tiling, i) * radices->radix[i] / radices->count;
        sum += (double)radices->radix[i] / radices->count;
    }
    double narrow = 128.0 / (tiling.lines * search->element_bytes);
    double cost = weights->idle * turns * search->most_threads / held +
                  weights->waits * (double)rounds(search, &tiling, 0) * 0x1p17 / held /
                      search->element_bytes +
                  weights->uneven * sum / pow(search->length, 1.0 / radices->count) +
                  (weights->alone + weights->inner * (radices->count - 2)) / blocks +
                  weights->full * fmax(0, blocks * (double)bytes / 0x1p16 - 2.5) +
                  weights->narrow * narrow * narrow + weights->cluster * (radices->shares > 1) +
                  weights->share * radices->shares +
                  weights->stranded * fmod(SB_CLUSTER_GROUP * blocks, radices->shares) /
                      (SB_CLUSTER_GROUP * blocks);
    if (cost < search->least_cost - 1e-9) {
        search->best = tiling;
        search->least_cost = cost;
    }
}

/* A tile takes 64 to 256 bytes from each row, or more if the columns are short. The threads go to
 * four blocks at most, and to more than half of those that the shared memory has room for. */
static void try_column_shapes(struct search *search, struct sb_radices radices)
{
    int64_t most_shares = sb_min(search->limits->most_shares, search->length > 4096 ? 16 : 8);
    for (; radices.shares <= most_shares; radices.shares++) {
        if (radices.radix[0] % radices.shares != 0)
            continue;
        for (int run = 64; run <= 256 || (run <= 1024 && run * search->length <= 1 << 15);
             run *= 2) {
            struct sb_tiling tiling = {radices, run / search->element_bytes};
            int64_t room = search->limits->shared_bytes / shared_bytes(search, &tiling);
            for (int blocks = (int)sb_min(4, room / 2 + 1); blocks <= 4; blocks++) {
                int threads = search->most_threads / blocks / SB_WARP * SB_WARP;
                tiling.threads = threads - threads % tiling.lines;
                if (tiling.threads > 0)
                    try_tiling(search, tiling);
            }
        }
    }
}

/* The blocks on a multiprocessor hold 80 to 160 KiB together, or else one row each. */
static void try_row_shapes(struct search *search, struct sb_radices radices)
{
    for (int threads = 2 * SB_WARP; threads <= search->most_threads; threads *= 2) {
        for (int64_t held = 80 * SB_KIB; held <= 160 * SB_KIB; held += 40 * SB_KIB) {
            int64_t elements = held * threads / search->most_threads / search->element_bytes;
            int lines = (int)sb_max(1, (elements + search->length / 2) / search->length);
            try_tiling(search, (struct sb_tiling){radices, lines, threads});
        }
    }
}

/* After the first radix, the order hardly matters, so the others descend. */
// NOLINTNEXTLINE(misc-no-recursion): it is no deeper than there are stages
static void try_radices(struct search *search, struct sb_radices radices, int next, int rest)
{
    if (next == radices.count) {
        if (rest == 1)
            search->try_shapes(search, radices);
        return;
    }
    int least = next == 1 && radices.count == 2 ? 1 : 2;
    for (int radix = next > 1 ? radices.radix[next - 1] : search->largest_radix; radix >= least;
         radix--) {
        radices.radix[next] = radix;
        if (rest % radix == 0 &&
            (search->has_primes ? SB_IS_RADIX_WITH_PRIMES(radix) : SB_IS_RADIX(radix)))
            try_radices(search, radices, next + 1, rest / radix);
    }
}

/* There are at least two stages, one to load and one to store. */
static struct sb_tiling choose(struct search search, int64_t length)
{
    search.length = (int)length;
    search.least_cost = INFINITY;
    for (int stages = 2;
         length <= SB_LONGEST_LINE && stages <= SB_MOST_STAGES && !search.best.lines; stages++)
        try_radices(&search, (struct sb_radices){stages, .shares = 1}, 0, search.length);
    return search.best;
}

/* Only a length that is not smooth gets other kernels than those that `search` is for. */
static struct sb_tiling choose_method(struct search search, enum sb_precision precision,
                                      int64_t length)
{
    if (sb_has_no_factor_above(length, 13))
        return choose(search, length);
    if (sb_has_no_factor_above(length, SB_PRIME_RADIX)) {
        struct search wider = search;
        wider.has_primes = true;
        wider.largest_radix = SB_PRIME_RADIX;
        wider.most_threads =
            precision == SB_SINGLE ? SB_SINGLE_PRIME_THREADS : SB_DOUBLE_PRIME_THREADS;
        struct sb_tiling tiling = choose(wider, length);
        tiling.method = SB_WITH_PRIMES;
        if (tiling.lines)
            return tiling;
    }
    return sb_tile_with_chirp(search.limits, precision, length, search.is_columns);
}

struct sb_tiling sb_tile_columns(const struct sb_gpu_limits *limits, enum sb_precision precision,
                                 int64_t length)
{
    static const struct weights weights = {.idle = 1,
                                           .waits = 0.05,
                                           .uneven = 0.6,
                                           .full = 0.7,
                                           .inner = 11,
                                           .narrow = 7.7,
                                           .cluster = 6.6,
                                           .share = 0.57,
                                           .stranded = 19};
    bool is_single = precision == SB_SINGLE;
    struct search search = {
        limits,
        &weights,
        try_column_shapes,
        .element_bytes = (int)sb_complex_bytes(precision),
        .largest_radix = is_single ? SB_SINGLE_COLUMN_RADIX : SB_DOUBLE_COLUMN_RADIX,
        .most_threads = is_single ? SB_SINGLE_COLUMN_THREADS : SB_DOUBLE_COLUMN_THREADS,
        .is_columns = true,
    };
    return choose_method(search, precision, length);
}

struct sb_tiling sb_tile_rows(const struct sb_gpu_limits *limits, enum sb_precision precision,
                              int64_t length)
{
    static const struct weights weights = {
        .idle = 1, .waits = 1.5, .uneven = 3.9, .alone = 2.4, .full = 1.3};
    struct search search = {
        limits,
        &weights,
        try_row_shapes,
        .element_bytes = (int)sb_complex_bytes(precision),
        .largest_radix = SB_ROW_RADIX,
        .most_threads = precision == SB_SINGLE ? SB_SINGLE_ROW_THREADS : SB_DOUBLE_ROW_THREADS,
    };
    return choose_method(search, precision, length);
}
