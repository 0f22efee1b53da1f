#include "src/methods/lingo/best_of_few.h"

#include <stdlib.h>
#include <string.h>

#include "src/base/allocation.h"
#include "src/base/world.h"
#include "src/run/resources.h"

/* The host looks at every pair, which is quick only for a few references. */
enum { MOST_REFERENCES = 64, LEAST_QUERIES = 100000, MOST_MATCHES = 1 << 18 };

/* A list of the best matches has room for twice as many as it keeps, and is sorted when full. */
struct sb_candidates {
    int64_t count;
    float worst; /* A later match must beat this to be among the best. */
};

bool sb_has_few_references(const struct sb_lingo *lingo, const struct sb_library *queries)
{
    int64_t references = lingo->references->count;
    return !lingo->lists_neighbours && !lingo->has_histogram && !lingo->has_matrix &&
           references <= MOST_REFERENCES && queries->count >= LEAST_QUERIES &&
           references * lingo->top <= MOST_MATCHES;
}

static int better_first(const void *left, const void *right)
{
    const struct sb_lingo_match *a = left, *b = right;
    if (a->similarity != b->similarity)
        return a->similarity > b->similarity ? -1 : 1;
    return (a->index > b->index) - (a->index < b->index);
}

static struct sb_lingo_match *matches_of(const struct sb_best_of_few *search, int64_t reference)
{
    return search->matches + 2 * reference * search->top;
}

static void keep_the_best(const struct sb_best_of_few *search, int64_t reference)
{
    struct sb_candidates *candidates = &search->candidates[reference];
    struct sb_lingo_match *matches = matches_of(search, reference);
    qsort(matches, candidates->count, sizeof *matches, better_first);
    if (candidates->count >= search->top)
        *candidates = (struct sb_candidates){search->top, matches[search->top - 1].similarity};
}

static void offer(const struct sb_best_of_few *search, int64_t reference, int64_t index,
                  float similarity)
{
    struct sb_candidates *candidates = &search->candidates[reference];
    struct sb_lingo_match *match = matches_of(search, reference) + candidates->count++;
    match->index = index;
    match->similarity = similarity;
    if (candidates->count == 2 * search->top)
        keep_the_best(search, reference);
}

/* A rank gets its blocks in their order, so a later match loses a tie. */
static void search_block(void *context, const struct sb_block_buffers *buffers)
{
    const struct sb_best_of_few *search = context;
    sb_compare_block(context, buffers);
    int64_t bytes = buffers->elements[SB_MATRIX_OPERAND].count * (int64_t)sizeof(float);
    float *matrix = sb_allocate(bytes), *similarity = matrix;
    sb_copy_now(buffers->device, matrix, buffers->data[SB_MATRIX_OPERAND], bytes);
    for (int64_t query = 0; query < buffers->piece.frames.count; query++) {
        for (int64_t reference = 0; reference < search->references; reference++, similarity++) {
            if (*similarity > search->candidates[reference].worst)
                offer(search, reference, buffers->piece.frames.first + query, *similarity);
        }
    }
    free(matrix);
}

static struct sb_scratch scratch_for(void *context, const struct sb_device *device,
                                     struct sb_block_shape block)
{
    (void)device;
    const struct sb_best_of_few *search = context;
    return (struct sb_scratch){0, block.frames * search->references * (int64_t)sizeof(float)};
}

/* Every rank hands over what it has found since the last time, a reference at a time. */
static void merge_matches(void *context, const struct sb_device *device, void *state)
{
    (void)device;
    (void)state;
    const struct sb_best_of_few *search = context;
    int64_t list_bytes = search->top * (int64_t)sizeof(struct sb_lingo_match);
    for (int64_t reference = 0; reference < search->references; reference++) {
        keep_the_best(search, reference);
        struct sb_lingo_match *best = search->best + reference * search->top;
        int64_t total = search->top;
        struct sb_lingo_match *all = sb_append_all(
            memcpy(sb_allocate(list_bytes), best, list_bytes), &total,
            matches_of(search, reference), search->candidates[reference].count, sizeof *all);
        search->candidates[reference].count = 0;
        qsort(all, total, sizeof *all, better_first);
        memcpy(best, all, list_bytes);
        free(all);
    }
}

static void *allocate_zeroed(struct sb_owner *owner, int64_t bytes)
{
    void *memory = sb_allocate(bytes);
    sb_own(owner, memory, free);
    return memory;
}

static void prepare_lists(struct sb_resources *resources, struct sb_owner *owner,
                          struct sb_best_of_few *search)
{
    int64_t count = search->references * search->top, each = sizeof(struct sb_lingo_match);
    /* Merging holds one list from each rank, and sorting as much again. */
    sb_claim_host_memory(resources, (4 * count + 2 * search->top * (resources->ranks + 1)) * each,
                         "the best matches");
    search->matches = allocate_zeroed(owner, 2 * count * each);
    search->best = allocate_zeroed(owner, count * each);
    search->candidates =
        allocate_zeroed(owner, search->references * (int64_t)sizeof *search->candidates);
    for (int64_t i = 0; i < count; i++)
        search->best[i].similarity = -1;
    for (int64_t i = 0; i < search->references; i++)
        search->candidates[i].worst = -1;
}

struct sb_stream sb_best_of_few_stream(struct sb_resources *resources, struct sb_owner *owner,
                                       struct sb_best_of_few *search)
{
    prepare_lists(resources, owner, search);
    struct sb_stream stream = sb_lingo_stream(&search->turned, resources);
    for (int i = 0; i < SB_MOST_OPERANDS; i++)
        stream.operands[i].is_written = false;
    stream.item = "molecule";
    stream.scratch = scratch_for;
    stream.block = search_block;
    stream.merge = merge_matches;
    return stream;
}
