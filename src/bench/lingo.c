/* A few references are checked against all queries, by merging sorted lists of their pieces. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "kernels/lingo/lingo.h"
#include "src/base/allocation.h"
#include "src/base/error.h"
#include "src/base/world.h"
#include "src/bench/smiles.h"
#include "src/bench/stream.h"
#include "src/bench/table.h"
#include "src/commands/lingo/files.h"
#include "src/commands/lingo/lingo.h"

enum { SAMPLES = 12, MOST_RANKS = 10 };

struct contest {
    const struct sb_lingo *lingo;
    struct sb_library *queries;
};

/* A molecule's pieces of four characters, in ascending order. */
struct pieces {
    uint32_t *sorted;
    int count;
};

static int ascending(const void *a, const void *b)
{
    uint32_t x = *(const uint32_t *)a, y = *(const uint32_t *)b;
    return (x > y) - (x < y);
}

static struct pieces pieces_of(struct sb_library *library, int64_t index)
{
    int count = sb_normalise_smiles(sb_molecule_at(library, index).smiles, library->normal);
    uint32_t *sorted = sb_allocate(count * (int64_t)sizeof *sorted);
    for (int i = 0; i < count; i++)
        memcpy(&sorted[i], library->normal + i, sizeof *sorted);
    qsort(sorted, count, sizeof *sorted, ascending);
    return (struct pieces){sorted, count};
}

static int shared_pieces(struct pieces a, struct pieces b)
{
    int shared = 0;
    for (int i = 0, j = 0; i < a.count && j < b.count;) {
        uint32_t x = a.sorted[i], y = b.sorted[j];
        shared += x == y;
        i += x <= y;
        j += y <= x;
    }
    return shared;
}

/* What one reference of the block should get. */
struct sample {
    int64_t reference;
    struct pieces pieces;
    float *row;
    int64_t histogram[SB_LINGO_BINS];
};

static void compare_plainly(struct sb_library *queries, struct sample samples[SAMPLES])
{
    for (int64_t query = 0; query < queries->count; query++) {
        struct pieces other = pieces_of(queries, query);
        for (struct sample *sample = samples; sample < samples + SAMPLES; sample++) {
            int shared = shared_pieces(sample->pieces, other);
            int all = (int)sb_max(1, sample->pieces.count + other.count - shared);
            sample->row[query] = (float)shared / (float)all;
            sample->histogram[100 * shared / all]++;
        }
        free(other.sorted);
    }
}

/* Whether the match is true, and exactly `rank` queries are better. */
static bool has_rank(const float *row, int64_t count, struct sb_lingo_match match, int64_t rank)
{
    for (int64_t i = 0; i < count; i++)
        rank -= row[i] > match.similarity || (row[i] == match.similarity && i < match.index);
    return rank == 0 && match.index >= 0 && match.index < count &&
           row[match.index] == match.similarity;
}

/* An empty operand was not asked for. */
static bool has_row(const struct sb_block_buffers *buffers, int operand, int64_t reference,
                    const void *right, int64_t bytes)
{
    if (buffers->elements[operand].count == 0)
        return true;
    void *found =
        sb_fetch(buffers->device, (char *)buffers->data[operand] + reference * bytes, bytes);
    bool is_right = memcmp(found, right, bytes) == 0;
    free(found);
    return is_right;
}

/* 0 if the result is right, and else 1. */
static double search_error(const void *context, const struct sb_block_buffers *buffers)
{
    const struct contest *contest = context;
    int64_t queries = contest->queries->count, row_bytes = queries * (int64_t)sizeof(float);
    struct sample samples[SAMPLES];
    for (int i = 0; i < SAMPLES; i++) {
        int64_t reference = sb_sample_at(i, buffers->piece.frames.count);
        samples[i] = (struct sample){
            reference,
            pieces_of(contest->lingo->references, buffers->piece.frames.first + reference),
            sb_allocate(row_bytes)};
    }
    compare_plainly(contest->queries, samples);

    int64_t top = contest->lingo->top, matches = buffers->elements[SB_TOP_INDEX_OPERAND].count;
    int64_t *indices = sb_fetch(buffers->device, buffers->data[SB_TOP_INDEX_OPERAND],
                                matches * (int64_t)sizeof *indices);
    float *similarities = sb_fetch(buffers->device, buffers->data[SB_TOP_SIMILARITY_OPERAND],
                                   matches * (int64_t)sizeof *similarities);
    bool is_right = true;
    /* A reference that has met no queries shows here, even if it is no sample. */
    for (int64_t i = 0; i < matches; i++)
        is_right &= indices[i] >= 0 && indices[i] < queries && similarities[i] >= 0;
    for (struct sample *sample = samples; sample < samples + SAMPLES; sample++) {
        for (int64_t i = 0; i < MOST_RANKS; i++) {
            int64_t rank = i * (top - 1) / (MOST_RANKS - 1), at = sample->reference * top + rank;
            is_right &= has_rank(sample->row, queries,
                                 (struct sb_lingo_match){indices[at], similarities[at]}, rank);
        }
        is_right &= has_row(buffers, SB_MATRIX_OPERAND, sample->reference, sample->row, row_bytes);
        is_right &= has_row(buffers, SB_HISTOGRAM_OPERAND, sample->reference, sample->histogram,
                            sizeof sample->histogram);
        free(sample->pieces.sorted);
        free(sample->row);
    }
    free(similarities);
    free(indices);
    return is_right ? 0 : 1;
}

static void write_molecules(FILE *file, struct sb_range molecules, const char *name)
{
    if (file)
        sb_write_random_smiles(file, molecules);
    if (!file || fflush(file) != 0)
        sb_refuse("%s: %s", name, strerror(errno));
}

static void close_file(void *file)
{
    fclose(file);
}

static struct sb_library *make_library(struct sb_job *job, struct sb_range molecules)
{
    FILE *file = fdopen(memfd_create("molecules", MFD_CLOEXEC), "w");
    write_molecules(file, molecules, "the random molecules");
    sb_own(&job->owner, file, close_file);
    char *path = sb_format("/proc/self/fd/%d", fileno(file));
    sb_own(&job->owner, path, free);
    return sb_open_library(job, path, (struct sb_molecule_columns){0});
}

/* Returns the queries, which are other molecules than the references unless they come from a file.
 */
static struct sb_library *open_molecules(struct sb_job *job, struct sb_bench *bench,
                                         struct sb_lingo *lingo, struct sb_molecule_columns columns)
{
    if (bench->molecules)
        return lingo->references = sb_open_library(job, bench->molecules, columns);
    int64_t side = job->resources.device->kind == SB_GPU ? 500000 : 20000;
    const struct sb_shape shape =
        bench->shape.axes ? bench->shape : (struct sb_shape){2, {side, side}};
    if (shape.axes != 2 || sb_max(shape.length[0], shape.length[1]) > 1 << 24)
        sb_refuse(
            "--shape: must give the numbers of references and of queries, up to 2^24 of each");
    if (bench->save_molecules && sb_world()->rank == 0) {
        FILE *file = fopen(bench->save_molecules, "wx");
        write_molecules(file, (struct sb_range){0, shape.length[0] + shape.length[1]},
                        bench->save_molecules);
        fclose(file);
    }
    sb_agree();
    lingo->references = make_library(job, (struct sb_range){0, shape.length[0]});
    return make_library(job, (struct sb_range){shape.length[0], shape.length[1]});
}

static void run_lingo_trials(struct sb_job *job, struct sb_bench *bench, struct sb_lingo *lingo,
                             struct sb_molecule_columns columns)
{
    if (bench->io)
        sb_refuse("--io: is for arrays, and lingo reads text; leave it out");
    struct contest contest = {lingo, open_molecules(job, bench, lingo, columns)};
    int64_t references = lingo->references->count, queries = contest.queries->count;
    bench->shape = (struct sb_shape){2, {references, queries}};
    bench->rate = (struct sb_rate){"pairs_per_second", "pairs a second",
                                   (double)references * (double)queries};
    lingo->queries = sb_load_queries(job, contest.queries);
    lingo->top = sb_min(lingo->top, queries);
    if (lingo->lists_neighbours)
        bench->unchecked = "the lists of neighbours";
    struct sb_stream stream = sb_lingo_stream(lingo, &job->resources);
    if (references > (INT32_MAX - lingo->spare_words) / lingo->typical_words)
        sb_refuse("bench: has too many references to hold them as one block; lower the first "
                  "length of --shape");
    sb_bench_stream(job, bench, &stream, (struct sb_trial){NULL, search_error, &contest});
}

void sb_time_lingo(struct sb_job *job, struct sb_bench *bench)
{
    struct sb_lingo lingo = sb_describe_lingo(job->step);
    run_lingo_trials(job, bench, &lingo,
                     ((const struct sb_lingo_options *)job->step->options)->columns);
}
