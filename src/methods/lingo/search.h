/* All pairs, as a stream of the references. Each block meets the queries tile by tile. */
#ifndef SB_LINGO_SEARCH_H
#define SB_LINGO_SEARCH_H

#include "kernels/lingo/lingo.h"
#include "src/methods/lingo/library.h"
#include "src/run/resources.h"
#include "src/run/stream/growing_table.h"
#include "src/run/stream/stream.h"

struct sb_lingo {
    int64_t top;
    bool lists_neighbours, has_histogram, has_matrix;
    float least;
    struct sb_library *references;
    struct sb_queries *queries;

    /* With `lists_neighbours`, unless it is a benchmark. */
    struct sb_growing_table *offsets, *neighbours;

    /* Set by sb_lingo_stream(). */
    int tile_width;
    int64_t tile_features, neighbour_room, typical_words, spare_words;
};

enum {
    SB_REFERENCES_OPERAND,
    SB_TOP_SIMILARITY_OPERAND,
    SB_TOP_INDEX_OPERAND,
    SB_HISTOGRAM_OPERAND,
    SB_MATRIX_OPERAND,
};

/* The operands that are written are left without their datasets. */
struct sb_stream sb_lingo_stream(struct sb_lingo *lingo, const struct sb_resources *resources);

/* The stream's `block`, whose context is `lingo`. */
void sb_compare_block(void *context, const struct sb_block_buffers *buffers);

#endif
