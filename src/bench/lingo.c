/* The best pairs of a few references are checked by matching their pieces one by one. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "mpi/world.h"
#include "src/bench/smiles.h"
#include "src/bench/stream.h"
#include "src/bench/tables.h"

enum { SAMPLES = 4, PIECE = 4 };

struct contest {
    const struct sb_lingo *lingo;
    struct sb_library *queries;
};

static float plain_similarity(const char *a, int a_size, const char *b, int b_size, bool *taken)
{
    int shared = 0;
    memset(taken, 0, b_size);
    for (int i = 0; i < a_size; i++) {
        int j = 0;
        while (j < b_size && (taken[j] || memcmp(a + i, b + j, PIECE) != 0))
            j++;
        shared += j < b_size;
        taken[j] = true;
    }
    return shared ? (float)shared / (float)(a_size + b_size - shared) : 0;
}

/* To be freed. */
static float *plain_row(const struct contest *contest, int64_t reference)
{
    struct sb_library *queries = contest->queries;
    float *row = sb_allocate(queries->count * (int64_t)sizeof *row);
    char *own = sb_allocate(SB_MOST_FEATURES);
    bool *taken = sb_allocate(SB_MOST_FEATURES + 1);
    int size =
        sb_normalise_smiles(sb_molecule_at(contest->lingo->references, reference).smiles, own);
    for (int64_t i = 0; i < queries->count; i++) {
        int other = sb_normalise_smiles(sb_molecule_at(queries, i).smiles, queries->normal);
        row[i] = plain_similarity(own, size, queries->normal, other, taken);
    }
    free(taken);
    free(own);
    return row;
}

/* Whether the match is true, and exactly `rank` queries are better. */
static bool has_rank(const float *row, int64_t count, struct sb_match match, int64_t rank)
{
    for (int64_t i = 0; i < count; i++)
        rank -= row[i] > match.similarity || (row[i] == match.similarity && i < match.index);
    return rank == 0 && match.index >= 0 && match.index < count &&
           row[match.index] == match.similarity;
}

static double top_error(const void *context, const struct sb_cargo *cargo)
{
    const struct contest *contest = context;
    int64_t top = contest->lingo->top, checked = sb_min(top, 10), wrong = 0;
    for (int sample = 0; sample < SAMPLES; sample++) {
        int64_t reference = sb_sample_at(sample, cargo->piece.frames.count);
        float *row = plain_row(contest, cargo->piece.frames.first + reference);
        for (int64_t rank = top - checked; rank < top; rank++) {
            struct sb_match match;
            int64_t place = reference * top + rank;
            sb_copy_now(cargo->device, &match.index,
                        (int64_t *)cargo->data[SB_TOP_INDEX_LANE] + place, sizeof match.index);
            sb_copy_now(cargo->device, &match.similarity,
                        (float *)cargo->data[SB_TOP_SIMILARITY_LANE] + place,
                        sizeof match.similarity);
            wrong += !has_rank(row, contest->queries->count, match, rank);
        }
        free(row);
    }
    return (double)wrong / (double)(SAMPLES * checked);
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
    sb_job_own(job, file, close_file);
    char *path = sb_format("/proc/self/fd/%d", fileno(file));
    sb_job_own(job, path, free);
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
        sb_refuse("--shape: is the references and the queries, up to 2^24 of each");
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

void sb_bench_lingo(struct sb_job *job, struct sb_bench *bench, struct sb_lingo *lingo,
                    struct sb_molecule_columns columns)
{
    if (bench->io)
        sb_refuse("--io: is for arrays, and lingo reads text");
    struct contest contest = {lingo, open_molecules(job, bench, lingo, columns)};
    int64_t references = lingo->references->count, queries = contest.queries->count;
    bench->shape = (struct sb_shape){2, {references, queries}};
    bench->rate = (struct sb_rate){"pairs_per_second", "pairs a second",
                                   (double)references * (double)queries};
    lingo->queries = sb_load_queries(job, contest.queries);
    lingo->top = sb_min(lingo->top, queries);
    struct sb_stream stream = sb_lingo_stream(lingo, &job->resources);
    if (references > (INT32_MAX - lingo->spare_words) / lingo->typical_words)
        sb_refuse("bench: has too many references to hold them as one block");
    sb_bench_stream(job, bench, &stream, (struct sb_trial){NULL, top_error, &contest});
}
