#include "src/methods/lingo/best_of_few.h"

#include <stdlib.h>
#include <string.h>

#include "src/base/error.h"
#include "src/base/world.h"
#include "src/run/resume.h"

/* The host looks at every pair, which is quick only for a few references. */
enum { MOST_REFERENCES = 64, LEAST_QUERIES = 100000, MOST_MATCHES = 1 << 18 };

/* A list of the best matches has room for twice as many as it keeps, and is sorted when full. */
struct candidates {
    int64_t count;
    float worst; /* A later match must beat this to be among the best. */
};

struct search {
    struct sb_lingo turned; /* Comes first, since the stream's context is both. */
    int64_t references, top;
    struct sb_match *matches; /* [references][2 * top]: this rank's, since the last merge. */
    struct candidates *candidates;
    struct sb_match *best; /* [references][top]: the memo on rank 0. */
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
    const struct sb_match *a = left, *b = right;
    if (a->similarity != b->similarity)
        return a->similarity > b->similarity ? -1 : 1;
    return (a->index > b->index) - (a->index < b->index);
}

static struct sb_match *matches_of(const struct search *search, int64_t reference)
{
    return search->matches + 2 * reference * search->top;
}

static void keep_the_best(const struct search *search, int64_t reference)
{
    struct candidates *candidates = &search->candidates[reference];
    struct sb_match *matches = matches_of(search, reference);
    qsort(matches, candidates->count, sizeof *matches, better_first);
    if (candidates->count >= search->top)
        *candidates = (struct candidates){search->top, matches[search->top - 1].similarity};
}

static void offer(const struct search *search, int64_t reference, int64_t index, float similarity)
{
    struct candidates *candidates = &search->candidates[reference];
    struct sb_match *match = matches_of(search, reference) + candidates->count++;
    match->index = index;
    match->similarity = similarity;
    if (candidates->count == 2 * search->top)
        keep_the_best(search, reference);
}

/* A rank gets its blocks in their order, so a later match loses a tie. */
static void search_block(void *context, const struct sb_block_buffers *buffers)
{
    const struct search *search = context;
    sb_compare_block(context, buffers);
    int64_t bytes = buffers->elements[SB_MATRIX_LANE].count * (int64_t)sizeof(float);
    float *matrix = sb_allocate(bytes), *similarity = matrix;
    sb_copy_now(buffers->device, matrix, buffers->data[SB_MATRIX_LANE], bytes);
    for (int64_t query = 0; query < buffers->piece.frames.count; query++) {
        for (int64_t reference = 0; reference < search->references; reference++, similarity++) {
            if (*similarity > search->candidates[reference].worst)
                offer(search, reference, buffers->piece.frames.first + query, *similarity);
        }
    }
    free(matrix);
}

static struct sb_scratch scratch_for(void *context, const struct sb_device *device,
                                     struct sb_extent block)
{
    (void)device;
    const struct search *search = context;
    return (struct sb_scratch){0, block.frames * search->references * (int64_t)sizeof(float)};
}

/* Every rank hands over what it has found since the last time, a reference at a time. */
static void merge_matches(void *context, const struct sb_device *device, void *state)
{
    (void)device;
    (void)state;
    const struct search *search = context;
    int64_t list_bytes = search->top * (int64_t)sizeof(struct sb_match);
    for (int64_t reference = 0; reference < search->references; reference++) {
        keep_the_best(search, reference);
        struct sb_match *best = search->best + reference * search->top;
        int64_t total = search->top;
        struct sb_match *all = sb_append_all(memcpy(sb_allocate(list_bytes), best, list_bytes),
                                             &total, matches_of(search, reference),
                                             search->candidates[reference].count, sizeof *all);
        search->candidates[reference].count = 0;
        qsort(all, total, sizeof *all, better_first);
        memcpy(best, all, list_bytes);
        free(all);
    }
}

static void *allocate_zeroed(struct sb_job *job, int64_t bytes)
{
    void *memory = sb_allocate(bytes);
    sb_job_own(job, memory, free);
    return memory;
}

static void prepare_lists(struct sb_job *job, struct search *search)
{
    int64_t count = search->references * search->top, each = sizeof(struct sb_match);
    /* Merging holds one list from each rank, and sorting as much again. */
    sb_claim_host_memory(job, (4 * count + 2 * search->top * (job->resources.ranks + 1)) * each,
                         "the best matches");
    search->matches = allocate_zeroed(job, 2 * count * each);
    search->best = allocate_zeroed(job, count * each);
    search->candidates =
        allocate_zeroed(job, search->references * (int64_t)sizeof *search->candidates);
    for (int64_t i = 0; i < count; i++)
        search->best[i].similarity = -1;
    for (int64_t i = 0; i < search->references; i++)
        search->candidates[i].worst = -1;
}

static void write_best(struct sb_job *job, const struct search *search)
{
    int64_t count = search->references * search->top;
    float *similarities = allocate_zeroed(job, count * (int64_t)sizeof *similarities);
    int64_t *indices = allocate_zeroed(job, count * (int64_t)sizeof *indices);
    for (int64_t i = 0; i < count; i++) {
        similarities[i] = search->best[i].similarity;
        indices[i] = search->best[i].index;
    }
    sb_write_whole(job, 0, similarities);
    sb_write_whole(job, 1, indices);
}

void sb_find_best_of_few(struct sb_job *job, const struct sb_lingo *lingo,
                         struct sb_library *queries)
{
    struct search search = {
        .turned = {.has_matrix = true,
                   .references = queries,
                   .queries = sb_load_queries(job, lingo->references)},
        .references = lingo->references->count,
        .top = lingo->top,
    };
    prepare_lists(job, &search);
    struct sb_stream stream = sb_lingo_stream(&search.turned, &job->resources);
    for (int i = 0; i < SB_MOST_LANES; i++)
        stream.lanes[i].is_written = false;
    stream.item = "molecule";
    stream.scratch = scratch_for;
    stream.block = search_block;
    stream.merge = merge_matches;
    sb_plan_stream(job, &stream);

    const struct sb_shape shape = {2, {search.references, search.top}};
    const struct sb_dataset datasets[] = {
        {"top/similarity", shape, SB_FLOAT32},
        {"top/index", shape, SB_INT64},
        sb_names_dataset(lingo->references, "reference_names"),
        sb_names_dataset(queries, "query_names"),
    };
    if (!sb_begin_output(job, datasets, SB_LENGTH(datasets)))
        return;
    sb_write_names(job, lingo->references, 2);
    sb_write_names(job, queries, 3);
    sb_keep_memo(job, search.best, sb_shape_size(&shape) * (int64_t)sizeof *search.best);
    sb_run_stream(job, &stream);
    write_best(job, &search);
}
