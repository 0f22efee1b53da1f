/* How many features each of many references shares with each query of a tile.
 *
 * The tile is a matrix of bits, with a row for each feature and a column for each query. Adding up
 * a reference's rows, with the sums kept as planes of bits, takes about two logical operations for
 * 32 pairs and a feature. Sums are taken out of the planes only where they may matter. */
#ifndef SB_LINGO_H
#define SB_LINGO_H

#include "kernels/base/device.h"

enum {
    SB_LINGO_BINS = 101,
    SB_MOST_FEATURES = 65535, /* Of a molecule. */
    SB_SWEEP = 4096,          /* A tile is a whole number of sweeps of so many queries. */
    SB_FEATURE_GROUP = 8,     /* A reference's list is filled up to a multiple, with feature 0. */
};

struct sb_query_tile {
    uint32_t *bits; /* [features][width / 32]. Row 0 is empty. */
    int width, count;
    int64_t first; /* The first query's index among all. */

    /* The features of query q are those from ends[q] - ends[0] to ends[q + 1] - ends[0]. */
    const int64_t *ends;
    const int32_t *features;
};

/* Puts the tile's queries into an empty matrix, or takes them out again. */
void sb_toggle_tile(const struct sb_device *device, const struct sb_query_tile *tile);

struct sb_lingo_reference {
    int32_t start, listed; /* In the features. Those that no query has are left out. */
    int32_t size;
};

/* What is wanted of the pairs. Each array has a row for each reference, and may be NULL. */
struct sb_comparison {
    int64_t count;
    const struct sb_lingo_reference *references;
    const int32_t *features;

    /* A heap with the worst on top, until sb_sort_best(). */
    int top;
    float *top_similarity;
    int64_t *top_index;

    int64_t *histogram;
    float *matrix;
    int64_t queries;

    /* Each neighbour raises its reference's cursor, and is put there if there are `neighbours`. */
    float least;
    int64_t *cursors;
    struct sb_lingo_match *neighbours;
};

struct sb_lingo_match {
    int64_t index;
    float similarity;
};

/* All run in SB_COMPUTE. The tiles must come in their order. */
void sb_forget_best(const struct sb_device *device, const struct sb_comparison *comparison);
void sb_compare(const struct sb_device *device, const struct sb_comparison *comparison,
                const struct sb_query_tile *tile);
void sb_sort_best(const struct sb_device *device, const struct sb_comparison *comparison);

void sb_cuda_compare(const struct sb_device *device, const struct sb_comparison *comparison,
                     const struct sb_query_tile *tile);

#endif
