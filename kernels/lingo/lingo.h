/* Compares molecules by their LINGO similarity. Each molecule is a set of features, which are short
 * substrings of its SMILES text. The similarity of two molecules is the size of their intersection
 * over the size of their union. The kernels compare many reference molecules with a tile, which is
 * a batch of query molecules.
 *
 * The tile is a matrix of bits, with a row for each feature and a column for each query. Adding up
 * the rows of a reference's features counts the features that it shares with every query. The
 * counts are kept as bit planes, where plane i holds bit i of every count. So adding one feature
 * takes about two logical operations for 32 pairs. A count is read out of the planes only if its
 * pair may be wanted. */
#ifndef SB_LINGO_H
#define SB_LINGO_H

#include "kernels/base/device.h"

enum {
    SB_LINGO_BINS = 101,
    SB_MOST_FEATURES = 65535, /* The most features that one molecule may have. */
    SB_SWEEP = 4096, /* A sweep is this many queries, and a tile is a whole number of sweeps. */
    SB_FEATURE_GROUP = 8, /* A reference's list is padded with feature 0 to a multiple of this. */
};

struct sb_query_tile {
    uint32_t *bits; /* [features][width / 32]. Row 0 is empty. */
    int width, count;
    int64_t first; /* The index of the tile's first query among all queries. */

    /* The features of query q are the entries of `features` from ends[q] - ends[0] to before ends[q
     * + 1] - ends[0]. */
    const int64_t *ends;
    const int32_t *features;
};

/* Flips the bits of the tile's queries. The first call fills an empty matrix, and a second call
 * empties it again. */
void sb_toggle_tile(const struct sb_device *device, const struct sb_query_tile *tile);

struct sb_lingo_reference {
    /* The reference's range in the comparison's `features`. Features that no query has are not
     * listed. */
    int32_t start, listed;
    int32_t size; /* The number of all its features, whether listed or not. */
};

/* The references, and the results that are wanted of their pairs with the queries. Each result has
 * a row for each reference, and may be NULL. */
struct sb_comparison {
    int64_t count;
    const struct sb_lingo_reference *references;
    const int32_t *features;

    /* Each reference keeps its `top` best matches. Until sb_sort_best() is called, they form a heap
     * with the worst match on top. */
    int top;
    float *top_similarity;
    int64_t *top_index;

    int64_t *histogram;
    float *matrix;
    int64_t queries;

    /* A neighbour is a query whose similarity is at least `least`. Each neighbour advances its
     * reference's cursor. If `neighbours` is not NULL, the neighbour is also stored there, at the
     * cursor. */
    float least;
    int64_t *cursors;
    struct sb_lingo_match *neighbours;
};

struct sb_lingo_match {
    int64_t index;
    float similarity;
};

/* These three functions empty the heaps, compare the references with one tile, and sort the heaps.
 * They run in the queue SB_COMPUTE. The tiles must be compared in the order of their queries. */
void sb_forget_best(const struct sb_device *device, const struct sb_comparison *comparison);
void sb_compare(const struct sb_device *device, const struct sb_comparison *comparison,
                const struct sb_query_tile *tile);
void sb_sort_best(const struct sb_device *device, const struct sb_comparison *comparison);

void sb_cuda_compare(const struct sb_device *device, const struct sb_comparison *comparison,
                     const struct sb_query_tile *tile);

#endif
