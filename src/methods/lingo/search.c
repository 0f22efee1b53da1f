#include "src/methods/lingo/search.h"

#include <stdlib.h>

#include "kernels/base/arena.h"
#include "kernels/lingo/lingo.h"
#include "src/base/allocation.h"
#include "src/methods/lingo/references.h"

/* The rows of common features then stay in the cache. */
enum { GPU_TILE = 4 * SB_SWEEP, CPU_TILE = SB_SWEEP };
enum { MOST_SPARE_WORDS = 1 << 20, MOST_NEIGHBOURS_AT_ONCE = 1 << 22 };
/* Making a tile takes as long as comparing dozens of references with it. */
enum { LEAST_REFERENCES = 64, MOST_PAIRS_IN_A_BLOCK = 1 << 26 };
enum { BYTES_CLEARED_FOR_A_TOGGLE = 64 };

/* What one core takes for each piece of a reference and each query; and in addition for a pair
 * whose similarity has to be worked out. */
static const double NANOSECONDS_FOR_A_PIECE = 0.04, NANOSECONDS_FOR_A_PAIR = 14;
/* Below this threshold, or with more best matches, few pairs can be skipped. */
static const double LOW_SIMILARITY = 0.3;
enum { MANY_MATCHES = 1000 };

static int64_t bits_bytes(const struct sb_lingo *lingo)
{
    return (lingo->queries->dictionary.features + INT64_C(1)) * lingo->tile_width / 8;
}

static int64_t ends_bytes(const struct sb_lingo *lingo)
{
    return sb_aligned((lingo->tile_width + 1) * (int64_t)sizeof(int64_t));
}

static void choose_tile(struct sb_lingo *lingo, const struct sb_resources *resources)
{
    const struct sb_queries *queries = lingo->queries;
    lingo->tile_width = resources->device->is_host ? CPU_TILE : GPU_TILE;
    while (lingo->tile_width > SB_SWEEP && (lingo->tile_width / 2 >= queries->count ||
                                            bits_bytes(lingo) > resources->device_bytes / 4))
        lingo->tile_width /= 2;
    for (int64_t first = 0; !resources->device->is_host && first < queries->count;
         first += lingo->tile_width) {
        int64_t end = sb_min(first + lingo->tile_width, queries->count);
        lingo->tile_features =
            sb_max(lingo->tile_features, queries->ends[end] - queries->ends[first]);
    }
}

static void clear_bits(void *context, const struct sb_device *device, void *state)
{
    sb_device_clear(device, SB_COMPUTE, state, bits_bytes(context));
}

/* The queries wait on the host, however many they are: copying a tile takes far less than using it.
 */
static struct sb_query_tile fetch_tile(const struct sb_lingo *lingo,
                                       const struct sb_block_buffers *buffers, int64_t first)
{
    const struct sb_queries *queries = lingo->queries;
    int count = (int)sb_min(lingo->tile_width, queries->count - first);
    int64_t *ends = queries->ends + first;
    struct sb_query_tile tile = {buffers->state, lingo->tile_width,          count, first,
                                 ends,           queries->features + ends[0]};
    if (buffers->device->is_host)
        return tile;

    char *to_ends = (char *)buffers->state + bits_bytes(lingo),
         *to_features = to_ends + ends_bytes(lingo);
    sb_device_transfer(
        buffers->device, SB_COMPUTE,
        (struct sb_copy){to_ends, 0, (char *)ends, 0, (count + 1) * (int64_t)sizeof *ends, 1});
    sb_device_transfer(buffers->device, SB_COMPUTE,
                       (struct sb_copy){to_features, 0, (char *)tile.features, 0,
                                        (ends[count] - ends[0]) * (int64_t)sizeof(int32_t), 1});
    tile.ends = (int64_t *)to_ends;
    tile.features = (int32_t *)to_features;
    return tile;
}

static void meet_all_queries(const struct sb_lingo *lingo, const struct sb_block_buffers *buffers,
                             const struct sb_comparison *comparison)
{
    for (int64_t first = 0; first < lingo->queries->count; first += lingo->tile_width) {
        struct sb_query_tile tile = fetch_tile(lingo, buffers, first);
        sb_toggle_tile(buffers->device, &tile);
        sb_compare(buffers->device, comparison, &tile);
        int64_t set = lingo->queries->ends[first + tile.count] - lingo->queries->ends[first];
        if (bits_bytes(lingo) <= BYTES_CLEARED_FOR_A_TOGGLE * set)
            sb_device_clear(buffers->device, SB_COMPUTE, tile.bits, bits_bytes(lingo));
        else
            sb_toggle_tile(buffers->device, &tile);
    }
}

/* Goes through the queries again, for as many of the counted references as there is room for, and
 * returns how many those are. */
static int64_t list_some(const struct sb_lingo *lingo, const struct sb_block_buffers *buffers,
                         struct sb_comparison comparison, int64_t *counts)
{
    int64_t taken = 0, pairs = 0;
    for (; taken < comparison.count && pairs + counts[taken] <= lingo->neighbour_room; taken++) {
        int64_t count = counts[taken];
        counts[taken] = pairs;
        pairs += count;
    }
    if (pairs == 0)
        return taken;
    comparison.count = taken;
    sb_copy_now(buffers->device, comparison.cursors, counts, taken * (int64_t)sizeof *counts);
    /* The padding of the matches travels with them. */
    sb_device_clear(buffers->device, SB_COMPUTE, comparison.neighbours,
                    pairs * (int64_t)sizeof(struct sb_lingo_match));
    meet_all_queries(lingo, buffers, &comparison);

    struct sb_lingo_match *matches = sb_allocate(pairs * (int64_t)sizeof *matches);
    sb_copy_now(buffers->device, matches, comparison.neighbours, pairs * (int64_t)sizeof *matches);
    if (lingo->neighbours)
        sb_append_table_rows(lingo->neighbours, buffers->piece.frames.first, matches, pairs);
    free(matches);
    return taken;
}

static void list_neighbours(const struct sb_lingo *lingo, const struct sb_block_buffers *buffers,
                            const struct sb_comparison *counted)
{
    /* The first offset is 0. */
    int64_t *zero = sb_allocate((1 + counted->count) * (int64_t)sizeof *zero), *counts = zero + 1;
    int64_t pairs = 0, is_first = buffers->piece.frames.first == 0;
    sb_copy_now(buffers->device, counts, counted->cursors,
                counted->count * (int64_t)sizeof *counts);
    for (int64_t i = 0; i < counted->count; i++)
        pairs += counts[i];
    if (lingo->offsets) {
        sb_append_table_rows(lingo->offsets, buffers->piece.frames.first, counts - is_first,
                             counted->count + is_first);
        sb_expect_rows(lingo->neighbours, pairs);
    }

    for (int64_t done = 0; done < counted->count;) {
        struct sb_comparison rest = {
            .count = counted->count - done,
            .references = counted->references + done,
            .features = counted->features,
            .least = lingo->least,
            .cursors = counted->cursors,
            .neighbours = buffers->scratch,
        };
        done += list_some(lingo, buffers, rest, counts + done);
    }
    free(zero);
}

void sb_compare_block(void *context, const struct sb_block_buffers *buffers)
{
    const struct sb_lingo *lingo = context;
    const struct sb_device *device = buffers->device;
    struct sb_comparison comparison = {
        .count = buffers->piece.frames.count,
        .references = buffers->data[SB_REFERENCES_OPERAND],
        .features = buffers->data[SB_REFERENCES_OPERAND],
        .top = (int)lingo->top,
        .top_similarity = buffers->data[SB_TOP_SIMILARITY_OPERAND],
        .top_index = buffers->data[SB_TOP_INDEX_OPERAND],
        .histogram = buffers->data[SB_HISTOGRAM_OPERAND],
        .matrix = buffers->data[SB_MATRIX_OPERAND],
        .queries = lingo->queries->count,
        .least = lingo->least,
    };
    if (lingo->lists_neighbours) {
        comparison.cursors =
            (int64_t *)((struct sb_lingo_match *)buffers->scratch + lingo->neighbour_room);
        sb_device_clear(device, SB_COMPUTE, comparison.cursors,
                        comparison.count * (int64_t)sizeof(int64_t));
    }
    sb_device_clear(device, SB_COMPUTE, comparison.histogram,
                    buffers->elements[SB_HISTOGRAM_OPERAND].count * (int64_t)sizeof(int64_t));
    sb_forget_best(device, &comparison);
    meet_all_queries(lingo, buffers, &comparison);
    sb_sort_best(device, &comparison);
    if (lingo->lists_neighbours)
        list_neighbours(lingo, buffers, &comparison);
}

static struct sb_scratch scratch_for(void *context, const struct sb_device *device,
                                     struct sb_block_shape block)
{
    (void)device;
    const struct sb_lingo *lingo = context;
    int64_t bytes = lingo->neighbour_room * (int64_t)sizeof(struct sb_lingo_match) +
                    block.frames * (int64_t)sizeof(int64_t);
    return lingo->lists_neighbours ? (struct sb_scratch){bytes, bytes} : (struct sb_scratch){0};
}

static double work_for_a_reference(const struct sb_lingo *lingo)
{
    const struct sb_library *references = lingo->references;
    double pair = NANOSECONDS_FOR_A_PIECE * (double)references->pieces / (double)references->count;
    if (lingo->has_histogram || lingo->has_matrix || lingo->top > MANY_MATCHES ||
        (lingo->lists_neighbours && lingo->least < LOW_SIMILARITY))
        pair += NANOSECONDS_FOR_A_PAIR;
    /* Neighbours are counted first, and listed in a second pass. */
    return pair * (double)lingo->queries->count * (lingo->lists_neighbours ? 2 : 1);
}

struct sb_stream sb_lingo_stream(struct sb_lingo *lingo, const struct sb_resources *resources)
{
    int64_t queries = lingo->queries->count, references = lingo->references->count;
    int64_t memory = sb_min(resources->device_bytes, resources->host_bytes);
    choose_tile(lingo, resources);
    /* At least those of one reference. */
    lingo->neighbour_room =
        queries * sb_clamp(sb_min(MOST_NEIGHBOURS_AT_ONCE, memory / 128) / queries, 1, references);
    return (struct sb_stream){
        .item = "reference",
        .frames = references,
        .rows = 1,
        .accumulates = true,
        .least_frames = sb_min(LEAST_REFERENCES, MOST_PAIRS_IN_A_BLOCK / queries),
        .row_work = work_for_a_reference(lingo),
        .operands[SB_REFERENCES_OPERAND] =
            sb_references_operand(lingo, sb_min(MOST_SPARE_WORDS, memory / 256)),
        .operands[SB_TOP_SIMILARITY_OPERAND] = {SB_FLOAT32, .per_frame = lingo->top,
                                                .is_written = true},
        .operands[SB_TOP_INDEX_OPERAND] = {SB_INT64, .per_frame = lingo->top, .is_written = true},
        .operands[SB_HISTOGRAM_OPERAND] = {SB_INT64,
                                           .per_frame = lingo->has_histogram ? SB_LINGO_BINS : 0,
                                           .is_written = lingo->has_histogram},
        .operands[SB_MATRIX_OPERAND] = {SB_FLOAT32, .per_frame = lingo->has_matrix ? queries : 0,
                                        .is_written = lingo->has_matrix},
        .state_bytes =
            bits_bytes(lingo) + ends_bytes(lingo) + lingo->tile_features * (int64_t)sizeof(int32_t),
        .scratch = scratch_for,
        .prepare = clear_bits,
        .block = sb_compare_block,
        .context = lingo,
    };
}
