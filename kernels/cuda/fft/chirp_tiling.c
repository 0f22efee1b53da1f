/* Bluestein's algorithm is bound by the instructions that it issues. So the padded length and its
 * tiling are chosen together, by a count of those and by what keeps them from being issued. */
#include <math.h>

#include "kernels/cuda/fft/chirp.h"

enum { MOST_STAGES = 4 };

/* The arithmetic of a butterfly. */
static const int OPERATIONS[SB_LARGEST_RADIX + 1] = {
    [6] = 36,   [8] = 52,   [10] = 84,  [12] = 96,  [14] = 148, [16] = 148, [18] = 212,
    [20] = 208, [24] = 252, [28] = 352, [30] = 372, [32] = 388, [36] = 496};

/* The other instructions of a stage. */
static const double FOR_AN_ELEMENT = 9, FOR_A_BUTTERFLY = 25;

/* By how much of itself each of these makes the time longer, as timed on an H100. */
static const double IDLE = 0.25;   /* Threads without a butterfly, over those with one. */
static const double ALONE = 0.2;   /* One over the blocks on a multiprocessor. */
static const double NARROW = 0.12; /* 128 over the bytes that a tile takes from a row. */
static const double CLUSTER = 0.4, SHARE = 0.03; /* A cluster, and each of its blocks. */
static const double WAITS = 0.05; /* One over the first radix, which is the loads in flight. */

/* Radices with so many times the best one's instructions are not tried, which saves planning. */
static const double HOPELESS = 1.25;

struct search {
    const struct sb_gpu_limits *limits;
    bool is_columns;
    int length, element_bytes, most_threads;
    uint64_t radices;
    struct sb_tiling best;
    double least_cost, work_of_best;
};

/* A little more than the schedule will need. Only columns keep their tables there. */
static int64_t shared_bytes(const struct search *search, const struct sb_tiling *tiling, int padded)
{
    const struct sb_radices *radices = &tiling->radices;
    int64_t digits = radices->radix[0] / radices->shares, span = padded / radices->radix[0];
    int64_t held = digits * span;
    int64_t bytes = sb_most_places(radices, padded) * tiling->lines * search->element_bytes;
    if (!search->is_columns)
        return bytes;
    int64_t factors =
        sb_round_up(sb_ceil_div(span, radices->shares), SB_TWIDDLE_RUN) * radices->radix[0] / 2;
    for (int64_t i = 1, modes = digits; i < radices->count; modes *= radices->radix[i++]) {
        int64_t radix = radices->radix[i];
        factors += sb_round_up(modes, SB_TWIDDLE_RUN) *
                   (i == radices->count - 1 ? 2 * radix - 1 : radix - 1);
        bytes += held / radix * (int64_t)sizeof(struct sb_site) + 128;
    }
    return bytes + factors * search->element_bytes;
}

/* The instructions of a stage for one line. */
static double work_of_stage(int radix, int padded)
{
    return (OPERATIONS[radix] + FOR_AN_ELEMENT * radix + FOR_A_BUTTERFLY) * padded / radix;
}

static double work_of(const struct sb_radices *radices, int padded)
{
    double work = 0;
    for (int i = 0; i < radices->count; i++)
        work += work_of_stage(radices->radix[i], padded);
    return work;
}

static void try_tiling(struct search *search, struct sb_tiling tiling, int padded)
{
    const struct sb_radices *radices = &tiling.radices;
    int64_t blocks = sb_min((search->limits->shared_bytes + SB_RESERVED_BYTES) /
                                (shared_bytes(search, &tiling, padded) + SB_RESERVED_BYTES),
                            search->most_threads / tiling.threads);
    if (blocks < 1)
        return;
    double cost = 0;
    for (int i = 0; i < radices->count; i++) {
        int radix = radices->radix[i], span = padded / radix;
        int64_t butterflies = sb_ceil_div(span, radices->shares) * tiling.lines;
        double turns = (double)(sb_ceil_div(butterflies, tiling.threads) * search->most_threads) /
                       (double)(blocks * butterflies);
        cost += work_of_stage(radix, padded) * (1 + IDLE * (turns - 1));
    }
    cost *= (1 + ALONE / (double)blocks) * (1 + WAITS / radices->radix[0]);
    if (search->is_columns)
        cost *= 1 + NARROW * 128 / (tiling.lines * search->element_bytes);
    if (radices->shares > 1) {
        int64_t room = SB_CLUSTER_GROUP * blocks;
        cost *= (1 + CLUSTER + SHARE * radices->shares) * (double)room /
                (double)(room - room % radices->shares);
    }
    if (cost < search->least_cost) {
        search->best = tiling;
        search->least_cost = cost;
        search->work_of_best = work_of(radices, padded);
    }
}

/* A tile takes 64 to 256 bytes from each row, or more if the columns are short. */
static void try_column_shapes(struct search *search, struct sb_tiling tiling, int padded)
{
    int most_shares = (int)sb_min(search->limits->most_shares, SB_CLUSTER_GROUP);
    for (int shares = 1; shares <= most_shares; shares++) {
        if (tiling.radices.radix[0] % shares)
            continue;
        tiling.radices.shares = shares;
        for (int run = 64; run <= 256 || (run <= 1024 && run * padded <= 1 << 16); run *= 2) {
            if ((int64_t)run * padded > (int64_t)shares * search->limits->shared_bytes)
                break;
            tiling.lines = run / search->element_bytes;
            if (tiling.threads % tiling.lines == 0)
                try_tiling(search, tiling, padded);
        }
    }
}

/* The blocks on a multiprocessor leave the first cache room for the tables, if they can. */
static void try_row_shapes(struct search *search, struct sb_tiling tiling, int padded)
{
    int64_t room = 160 * SB_KIB * tiling.threads / search->most_threads;
    int most = (int)sb_max(1, room / padded / search->element_bytes);
    for (tiling.lines = most; tiling.lines > most / 2; tiling.lines--)
        try_tiling(search, tiling, padded);
}

/* `product` is that of the radices before the next. */
// NOLINTNEXTLINE(misc-no-recursion): it is no deeper than there are stages
static void try_radices(struct search *search, struct sb_radices radices, int next, int product)
{
    bool is_inner = next > 0 && next < radices.count - 1;
    uint64_t allowed = search->radices & (is_inner ? SB_INNER_CHIRP_RADICES : UINT64_MAX);
    int longest = (int)sb_min(SB_LONGEST_LINE, 8 * search->length / SB_LEAST_FILLED_EIGHTHS);
    for (int radix = 2; radix <= SB_LARGEST_RADIX && product * radix <= longest; radix++) {
        if (!(allowed & SB_RADIX(radix)))
            continue;
        radices.radix[next] = radix;
        if (next < radices.count - 1) {
            try_radices(search, radices, next + 1, product * radix);
            continue;
        }
        if (product * radix < 2 * search->length ||
            work_of(&radices, product * radix) > HOPELESS * search->work_of_best)
            continue;
        for (int blocks = 1; blocks <= 4; blocks++) {
            struct sb_tiling tiling = {radices,
                                       .threads = search->most_threads / blocks / SB_WARP * SB_WARP,
                                       .method = SB_WITH_CHIRP};
            (search->is_columns ? try_column_shapes : try_row_shapes)(search, tiling,
                                                                      product * radix);
        }
    }
}

struct sb_tiling sb_tile_with_chirp(const struct sb_gpu_limits *limits, enum sb_precision precision,
                                    int64_t length, bool is_columns)
{
    bool is_single = precision == SB_SINGLE;
    struct search search = {
        limits,
        is_columns,
        (int)sb_min(length, SB_LONGEST_LINE),
        (int)sb_complex_bytes(precision),
        is_single ? SB_SINGLE_CHIRP_THREADS : SB_DOUBLE_CHIRP_THREADS,
        is_single ? SB_SINGLE_CHIRP_RADICES : SB_DOUBLE_CHIRP_RADICES,
        .least_cost = INFINITY,
        .work_of_best = INFINITY,
    };
    /* One stage more than the fewest may fit the length better. */
    for (int stages = 2, most = MOST_STAGES; stages <= most; stages++) {
        try_radices(&search, (struct sb_radices){stages, .shares = 1}, 0, 1);
        most = search.best.lines ? (int)sb_min(most, stages + 1) : most;
    }
    return search.best;
}
