/* splitbox lingo: computes the LINGO similarity of every reference molecule to every query. */
#include "src/commands/lingo/lingo.h"

#include <inttypes.h>
#include <strings.h>

#include "src/base/error.h"
#include "src/base/host.h"
#include "src/cli/command.h"
#include "src/commands/lingo/files.h"
#include "src/commands/lingo/neighbours.h"
#include "src/commands/table.h"
#include "src/methods/lingo/best_of_few.h"
#include "src/run/outputs.h"
#include "src/run/stream/driver.h"
#include "src/run/stream/operand_datasets.h"
#include "src/run/writing.h"

enum { DEFAULT_TOP = 10 };

#define FIELD(name) offsetof(struct sb_lingo_options, name)

static const struct sb_option options[] = {
    {"top", SB_INTEGER, FIELD(top), "K", .least = 1, .most = 1 << 24, .fallback = "10",
     .help = "How many of the most similar queries to keep for each reference."},
    {"min-similarity", SB_REAL, FIELD(min_similarity), "T", .low = 0, .high = 1,
     .help = "Also list in /neighbours every pair whose similarity is at least T, which is from 0 "
             "to 1. Default: no list."},
    {"histogram", SB_FLAG, FIELD(histogram),
     .help = "Also write a histogram of each reference's similarities, in bins of one percent."},
    {"full-matrix", SB_FLAG, FIELD(full_matrix),
     .help = "Also write the similarity of every pair."},
    {"column", SB_TEXT, FIELD(columns.smiles), "NAME",
     .help =
         "The column of a table that holds the SMILES. Default: the one with smiles in its name."},
    {"name-column", SB_TEXT, FIELD(columns.name), "NAME",
     .help =
         "The column of a table that holds the names of the molecules. Default: the line numbers."},
    {0},
};

static void check_file(const struct sb_step *step, const char *path)
{
    const struct sb_lingo_options *opt = step->options;
    sb_molecules_close(sb_molecules_open(path, opt->columns));
}

/* The two files need not both have them. */
static void check_columns(struct sb_job *job, struct sb_molecule_columns wanted,
                          const struct sb_library *references, const struct sb_library *queries)
{
    struct sb_molecule_columns a = sb_columns_found(references->file),
                               b = sb_columns_found(queries->file);
    if (wanted.smiles && !a.smiles && !b.smiles) {
        if (strcasecmp(wanted.smiles, "smiles") != 0)
            sb_refuse("--column: %s has no column called '%s'", references->path, wanted.smiles);
        sb_warn(&job->report, "--column: has no effect, since no header has a column called '%s'",
                wanted.smiles);
    }
    if (wanted.name && !a.name && !b.name)
        sb_refuse("--name-column: %s has no column called '%s'", references->path, wanted.name);
}

/* A user who looks up a few molecules in a library may well give the library first. */
static void check_top(struct sb_job *job, const struct sb_lingo *lingo,
                      const struct sb_library *queries)
{
    const struct sb_library *references = lingo->references;
    bool only_has_top = !lingo->lists_neighbours && !lingo->has_histogram && !lingo->has_matrix;
    if (only_has_top && queries->count <= lingo->top &&
        references->count > sb_max(queries->count, DEFAULT_TOP))
        sb_warn(&job->report,
                "/top has a row for each molecule of %s, and each row ranks only the %s of %s; for "
                "the best matches within %s, give the files in the other order",
                references->path, sb_count_text(queries->count, "molecule").text, queries->path,
                references->path);
    else if (lingo->top > queries->count && lingo->top != DEFAULT_TOP)
        sb_warn(&job->report, "--top %" PRId64 ": %s has only %s, so /top keeps them all",
                lingo->top, queries->path, sb_count_text(queries->count, "molecule").text);
}

struct sb_lingo sb_describe_lingo(const struct sb_step *step)
{
    const struct sb_lingo_options *opt = step->options;
    return (struct sb_lingo){opt->top, sb_given(&step->settings, &opt->min_similarity),
                             opt->histogram, opt->full_matrix, (float)opt->min_similarity};
}

static int list_results(struct sb_stream *stream, struct sb_dataset *datasets)
{
    struct sb_dataset all[SB_MOST_OPERANDS] = {
        [SB_TOP_SIMILARITY_OPERAND] = {"top/similarity"},
        [SB_TOP_INDEX_OPERAND] = {"top/index"},
        [SB_HISTOGRAM_OPERAND] = {"histogram"},
        [SB_MATRIX_OPERAND] = {"matrix"},
    };
    for (int i = 0; i < SB_MOST_OPERANDS; i++)
        all[i].shape = (struct sb_shape){2, {stream->frames, stream->operands[i].per_frame}};
    return sb_list_operand_datasets(stream, all, datasets);
}

static void write_best(struct sb_job *job, const struct sb_best_of_few *search)
{
    int64_t count = search->references * search->top;
    float *similarities =
        sb_own_memory(&job->owner, &sb_cpu, count * (int64_t)sizeof *similarities);
    int64_t *indices = sb_own_memory(&job->owner, &sb_cpu, count * (int64_t)sizeof *indices);
    for (int64_t i = 0; i < count; i++) {
        similarities[i] = search->best[i].similarity;
        indices[i] = search->best[i].index;
    }
    sb_write_whole(job->output, 0, similarities);
    sb_write_whole(job->output, 1, indices);
}

/* Does the whole step for a few references, and writes /top and the names. */
static void find_best_of_few(struct sb_job *job, const struct sb_lingo *lingo,
                             struct sb_library *queries)
{
    struct sb_best_of_few search = {
        .turned = {.has_matrix = true,
                   .references = queries,
                   .queries = sb_load_queries(job, lingo->references)},
        .references = lingo->references->count,
        .top = lingo->top,
    };
    struct sb_stream stream = sb_best_of_few_stream(&job->resources, &job->owner, &search);
    sb_plan_stream(&job->resources, &job->report, &stream);

    const struct sb_shape shape = {2, {search.references, search.top}};
    const struct sb_dataset datasets[] = {
        {"top/similarity", shape, SB_FLOAT32},
        {"top/index", shape, SB_INT64},
        sb_names_dataset(lingo->references, "reference_names"),
        sb_names_dataset(queries, "query_names"),
    };
    sb_begin_output(job, datasets, SB_LENGTH(datasets));
    if (sb_is_dry_run(job))
        return;
    sb_write_names(job, lingo->references, 2);
    sb_write_names(job, queries, 3);
    sb_register_saved_state(&job->checkpointer, search.best,
                            sb_shape_size(&shape) * (int64_t)sizeof *search.best);
    sb_run_stream(job, &stream);
    write_best(job, &search);
}

static void run(struct sb_job *job)
{
    const struct sb_step *step = job->step;
    const struct sb_lingo_options *opt = step->options;
    struct sb_lingo lingo = sb_describe_lingo(step);
    struct sb_library *queries = lingo.references =
        sb_open_library(job, step->inputs[0], opt->columns);
    if (step->input_count > 1)
        queries = sb_open_library(job, step->inputs[1], opt->columns);
    check_columns(job, opt->columns, lingo.references, queries);
    check_top(job, &lingo, queries);
    lingo.top = sb_min(lingo.top, queries->count);
    if (sb_has_few_references(&lingo, queries)) {
        find_best_of_few(job, &lingo, queries);
        return;
    }
    lingo.queries = sb_load_queries(job, queries);
    struct sb_stream stream = sb_lingo_stream(&lingo, &job->resources);
    sb_plan_stream(&job->resources, &job->report, &stream);

    struct sb_dataset datasets[SB_MOST_OPERANDS];
    int results = list_results(&stream, datasets);
    datasets[results] = sb_names_dataset(lingo.references, "reference_names");
    datasets[results + 1] = sb_names_dataset(queries, "query_names");
    if (lingo.lists_neighbours)
        sb_estimate_neighbours(job, &lingo);
    sb_begin_output(job, datasets, results + 2);
    if (lingo.lists_neighbours)
        sb_open_neighbours(job, &lingo);
    if (sb_is_dry_run(job))
        return;
    sb_write_names(job, lingo.references, results);
    sb_write_names(job, queries, results + 1);
    sb_run_stream(job, &stream);
    if (lingo.lists_neighbours)
        job->report.result = sb_count_text(sb_write_neighbours(job, &lingo), "neighbour");
}

const struct sb_command sb_lingo_command = {
    .name = "lingo",
    .summary = "Compares all pairs of molecules by their LINGO similarity.",
    .usage = "REFERENCES [QUERIES] -o OUT.h5 [options]",
    .description = "Compares each molecule in REFERENCES with each one in QUERIES, or with the "
                   "references themselves if there is only one file. The files hold SMILES "
                   "strings, as .smi, CSV or TSV, and may be gzipped. Two molecules are similar if "
                   "their strings share many substrings of four characters. The most similar "
                   "queries for each reference go to /top/similarity and /top/index. To look up "
                   "molecules in a library, give your molecules first and the library second.",
    .inputs = 1,
    .optional_inputs = 1,
    .lacks = {"select", "channel", "series"},
    .options = options,
    .options_bytes = sizeof(struct sb_lingo_options),
    .check_file = check_file,
    .run = run,
};
