#include "kernels/lingo/lingo.h"

#include <stddef.h>

#include "kernels/lingo/points.h"

enum { THREADS_FOR_A_QUERY = 16 };

void sb_toggle_tile(const struct sb_device *device, const struct sb_query_tile *tile)
{
    struct sb_grid grid = {.items = 1,
                           .count = {1, tile->count, device->is_host ? 1 : THREADS_FOR_A_QUERY}};
    toggle(device, &(struct toggle){grid, *tile});
}

void sb_forget_best(const struct sb_device *device, const struct sb_comparison *comparison)
{
    forget_best(device, (struct forget_best){heap_of(comparison, 0)},
                comparison->count * comparison->top);
}

void sb_sort_best(const struct sb_device *device, const struct sb_comparison *comparison)
{
    struct sb_grid grid = {.items = 1, .count = {1, (int)comparison->count, 1}};
    sort_best(device, &(struct sort_best){grid, *comparison});
}

SB_POINT void count_shared(const struct sb_comparison *comparison, const struct sb_query_tile *tile,
                           struct sb_lingo_reference reference, int left, int planes,
                           uint32_t *restrict counters)
{
    for (int i = 0; i < planes * SWEEP_WORDS; i++)
        counters[i] = 0;
    for (int first = 0; first < reference.listed; first += SB_FEATURE_GROUP) {
        const int32_t *features = comparison->features + reference.start + first;
        const uint32_t *rows[SB_FEATURE_GROUP];
        for (int i = 0; i < SB_FEATURE_GROUP; i++)
            rows[i] = tile->bits + ((int64_t)features[i] * tile->width + left) / 32;
        SB_INDEPENDENT
        for (int word = 0; word < SWEEP_WORDS; word++) {
            uint32_t group[SB_FEATURE_GROUP];
            SB_UNROLLED
            for (int i = 0; i < SB_FEATURE_GROUP; i++)
                group[i] = rows[i][word];
            add_group(counters + word, SWEEP_WORDS, planes, group);
        }
    }
}

SB_POINT void take_pair(const struct sb_comparison *comparison, const struct sb_query_tile *tile,
                        int64_t reference, int query, int shared)
{
    int together = union_size(tile, query, comparison->references[reference].size, shared);
    struct sb_lingo_match match = {tile->first + query, (float)shared / (float)together};
    if (comparison->top && is_better(match, match_at(heap_of(comparison, reference), 0)))
        replace_worst(heap_of(comparison, reference), comparison->top, match);
    if (comparison->histogram)
        comparison->histogram[reference * SB_LINGO_BINS + 100 * shared / together]++;
    if (comparison->matrix)
        comparison->matrix[reference * comparison->queries + match.index] = match.similarity;
    if (comparison->cursors && match.similarity >= comparison->least) {
        int64_t place = comparison->cursors[reference]++;
        if (comparison->neighbours)
            comparison->neighbours[place] = match;
    }
}

SB_POINT void sweep(const struct sb_comparison *comparison, const struct sb_query_tile *tile,
                    int64_t index, int left, int planes)
{
    struct sb_lingo_reference reference = comparison->references[index];
    uint32_t counters[ALL_PLANES * SWEEP_WORDS], wanted[SWEEP_WORDS];
    count_shared(comparison, tile, reference, left, planes, counters);
    float worst = comparison->top ? heap_of(comparison, index).similarity[0] : 0;
    int least = fewest_wanted(comparison, worst, reference.size);
    for (int word = 0; word < SWEEP_WORDS; word++)
        wanted[word] = reaching(counters + word, SWEEP_WORDS, planes, least);

    /* In the order of the queries. */
    for (int own = 0; own < LANE_WORDS; own++) {
        uint32_t any = 0;
        for (int word = own; word < SWEEP_WORDS; word += LANE_WORDS)
            any |= wanted[word];
        for (; any; any &= any - 1) {
            int bit = __builtin_ctz(any);
            if (left + query_of(own, bit) >= tile->count)
                return;
            for (int word = own; word < SWEEP_WORDS; word += LANE_WORDS) {
                if (wanted[word] >> bit & 1 && left + query_of(word, bit) < tile->count)
                    take_pair(comparison, tile, index, left + query_of(word, bit),
                              counter_at(counters + word, SWEEP_WORDS, planes, bit));
            }
        }
    }
}

SB_WIDE_LOOP static void compare_one(const struct sb_comparison comparison,
                                     const struct sb_query_tile tile, int64_t index)
{
    for (int left = 0; left < tile.count; left += SB_SWEEP) {
        if (comparison.references[index].listed < 1 << FEW_PLANES)
            sweep(&comparison, &tile, index, left, FEW_PLANES);
        else
            sweep(&comparison, &tile, index, left, ALL_PLANES);
    }
}

void sb_compare(const struct sb_device *device, const struct sb_comparison *comparison,
                const struct sb_query_tile *tile)
{
    if (device->kind == SB_GPU) {
        SB_RUN_ON_GPU(sb_cuda_compare(device, comparison, tile));
        return;
    }
#pragma omp parallel for schedule(guided)
    for (int64_t index = 0; index < comparison->count; index++)
        compare_one(*comparison, *tile, index);
}
