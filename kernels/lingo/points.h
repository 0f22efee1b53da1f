/* The code for lingo.h that both devices share. It handles one pair, a reference's best matches,
 * and a word with one bit for each of 32 pairs. */
#ifndef SB_LINGO_POINTS_H
#define SB_LINGO_POINTS_H

#include "kernels/pointwise/launch.h"

/* A sweep has 32 lanes of 128 bits each. Its query q has bit q / 32 of lane q % 32. So a warp that
 * takes the same bit of each lane has consecutive queries. */
enum {
    LANES = 32,
    LANE_WORDS = 4,
    SWEEP_WORDS = LANES * LANE_WORDS,
    FEW_PLANES = 8,
    ALL_PLANES = 16
};

SB_POINT int query_of(int word, int bit)
{
    return (word % LANE_WORDS * 32 + bit) * LANES + word / LANE_WORDS;
}

/* Returns the size of a pair's union, by which `shared` is divided to give the similarity. It is
 * never 0, so that two empty sets score 0. */
SB_POINT int union_size(const struct sb_query_tile *tile, int query, int size, int shared)
{
    int together = size + (int)(tile->ends[query + 1] - tile->ends[query]) - shared;
    return together > 0 ? together : 1;
}

/* Returns a lower bound on the features that a pair shares if its similarity is above `limit`. The
 * bound also holds for a similarity that equals a positive `limit`. The factor allows for
 * rounding. */
SB_POINT int fewest_shared(float limit, int size)
{
    return limit < 0 ? 0 : (int)(limit * (float)size * 0.999999F) + 1;
}

/* Returns a lower bound on the features that any wanted pair shares. `worst` is the similarity at
 * the top of the reference's heap. */
SB_POINT int fewest_wanted(const struct sb_comparison *comparison, float worst, int size)
{
    if (comparison->matrix || comparison->histogram ||
        (comparison->cursors && comparison->least == 0))
        return 0;
    bool is_lower = !comparison->top || (comparison->cursors && comparison->least < worst);
    return fewest_shared(is_lower ? comparison->least : worst, size);
}

/* Adds `a` and `b` to `*low`, as 32 separate one-bit sums. Returns the carries. */
SB_POINT uint32_t add_bits(uint32_t *low, uint32_t a, uint32_t b)
{
    uint32_t carries = (*low & a) | (*low & b) | (a & b);
    *low ^= a ^ b;
    return carries;
}

/* Adds a group of eight rows to 32 counters. The counters' bit planes lie `apart` words from each
 * other. */
SB_POINT void add_group(uint32_t *counters, int apart, int planes, const uint32_t *rows)
{
    uint32_t fours[2];
    SB_UNROLLED
    for (int half = 0; half < 2; half++) {
        uint32_t twos = add_bits(counters, rows[4 * half], rows[4 * half + 1]);
        uint32_t more = add_bits(counters, rows[4 * half + 2], rows[4 * half + 3]);
        fours[half] = add_bits(counters + apart, twos, more);
    }
    uint32_t carries = add_bits(counters + 2 * apart, fours[0], fours[1]);
    SB_UNROLLED
    for (int plane = 3; plane < planes; plane++)
        carries = add_bits(counters + plane * apart, carries, 0);
}

/* Returns a mask of the counters that are at least `least`. */
SB_POINT uint32_t reaching(const uint32_t *counters, int apart, int planes, int least)
{
    uint32_t reach = ~0U;
    SB_UNROLLED
    for (int plane = 0; plane < planes; plane++) {
        uint32_t needed = 0U - (least >> plane & 1), bits = counters[plane * apart];
        reach = (reach & bits) | (~needed & (reach | bits));
    }
    return least >> planes ? 0 : reach;
}

SB_POINT int counter_at(const uint32_t *counters, int apart, int planes, int bit)
{
    int count = 0;
    SB_UNROLLED
    for (int plane = 0; plane < planes; plane++)
        count |= (int)(counters[plane * apart] >> bit & 1) << plane;
    return count;
}

struct heap {
    float *similarity;
    int64_t *index;
};

SB_POINT struct heap heap_of(const struct sb_comparison *comparison, int64_t reference)
{
    int64_t first = reference * comparison->top;
    struct heap heap = {comparison->top_similarity + first, comparison->top_index + first};
    return heap;
}

SB_POINT struct sb_lingo_match match_at(struct heap heap, int place)
{
    struct sb_lingo_match match = {heap.index[place], heap.similarity[place]};
    return match;
}

SB_POINT void put_match(struct heap heap, int place, struct sb_lingo_match match)
{
    heap.index[place] = match.index;
    heap.similarity[place] = match.similarity;
}

SB_POINT bool is_better(struct sb_lingo_match a, struct sb_lingo_match b)
{
    return a.similarity > b.similarity || (a.similarity == b.similarity && a.index < b.index);
}

SB_POINT void replace_worst(struct heap heap, int size, struct sb_lingo_match match)
{
    int place = 0;
    for (int child = 1; child < size; place = child, child = 2 * child + 1) {
        child += child + 1 < size && is_better(match_at(heap, child), match_at(heap, child + 1));
        if (!is_better(match, match_at(heap, child)))
            break;
        put_match(heap, place, match_at(heap, child));
    }
    put_match(heap, place, match);
}

#define SB_SUFFIX

struct toggle {
    struct sb_grid grid;
    struct sb_query_tile tile;
};

/* Each query's features are shared out over the grid's last axis. */
SB_DEVICE_POINT void toggle_at(const struct toggle *a, int64_t plane, int query, int part)
{
    (void)plane;
    const struct sb_query_tile *tile = &a->tile;
    int bit = query % SB_SWEEP / LANES;
    uint32_t *column =
        tile->bits + query / SB_SWEEP * SWEEP_WORDS + query % LANES * LANE_WORDS + bit / 32;
    for (int64_t i = tile->ends[query] + part; i < tile->ends[query + 1]; i += a->grid.count[2]) {
        uint32_t *word = column + (int64_t)tile->features[i - tile->ends[0]] * (tile->width / 32);
#ifdef __CUDACC__
        atomicXor(word, 1U << bit % 32);
#else
        __atomic_fetch_xor(word, 1U << bit % 32, __ATOMIC_RELAXED);
#endif
    }
}
SB_SCATTER_KERNEL(toggle)

struct forget_best {
    struct heap all;
};

SB_POINT void forget_best_at(struct forget_best a, int64_t i)
{
    a.all.similarity[i] = -1;
    a.all.index[i] = 0;
}
SB_KERNEL(forget_best)

struct sort_best {
    struct sb_grid grid;
    struct sb_comparison comparison;
};

SB_POINT void sort_best_at(const struct sort_best *a, int64_t plane, int reference, int z)
{
    (void)plane;
    (void)z;
    struct heap heap = heap_of(&a->comparison, reference);
    for (int size = a->comparison.top - 1; size > 0; size--) {
        struct sb_lingo_match worst = match_at(heap, 0);
        replace_worst(heap, size, match_at(heap, size));
        put_match(heap, size, worst);
    }
}
SB_SCATTER_KERNEL(sort_best)

#undef SB_SUFFIX

#endif
