#include "src/lingo/library.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "kernels/lingo/lingo.h"
#include "mpi/world.h"
#include "src/io/raw.h"

/* Every name takes the room of the longest. */
enum { LONGEST_NAME = 4095 };
/* So many are no sign of a wrong column. */
enum { FEW_DOUBTS = 10 };

static void close_library(void *context)
{
    struct sb_library *library = context;
    sb_molecules_close(library->file);
    free(library->with_size);
    free(library->normal);
    free(library);
}

/* Entries that are kept, though they may not be what the user thinks. */
struct doubts {
    int64_t count, empty;
    struct sb_text first;
};

static void count_molecule(struct sb_library *library, struct sb_molecule molecule,
                           struct doubts *doubts)
{
    int64_t name_length = (int64_t)strlen(molecule.name);
    if (strlen(molecule.smiles) > SB_MOST_FEATURES || name_length > LONGEST_NAME)
        sb_refuse("%s, line %" PRId64 ": the limit is %d bytes for a SMILES, and %d for a name",
                  library->path, molecule.line, SB_MOST_FEATURES, LONGEST_NAME);
    library->count++;
    library->name_bytes = sb_max(library->name_bytes, name_length + 1);
    library->with_size[sb_normalise_smiles(molecule.smiles, library->normal)]++;
    doubts->empty += !*molecule.smiles;
    if (sb_smiles_likeness(molecule.smiles) == SB_NO_SMILES && doubts->count++ == 0)
        sb_append(&doubts->first, "'%.40s' in line %" PRId64, molecule.smiles, molecule.line);
}

static void voice_doubts(struct sb_job *job, const struct sb_library *library,
                         const struct doubts *doubts)
{
    int64_t other = doubts->count - doubts->empty;
    if (other > FEW_DOUBTS && 2 * other > library->count - doubts->empty)
        sb_refuse(
            "%s: most of it is not SMILES, such as %s; in a table, name their column with --column",
            library->path, doubts->first.text);
    if (doubts->count)
        sb_warn(job,
                "%s: what is not a SMILES is compared as it stands: %" PRId64
                " in all, the first %s",
                library->path, doubts->count, doubts->first.text);
    struct sb_range commented = sb_rows_commented_out(library->file);
    if (commented.count)
        sb_warn(job,
                "%s: rows that start with # are left out, though they have a SMILES: %" PRId64
                " in all, the first in line %" PRId64,
                library->path, commented.count, commented.first);
}

struct sb_library *sb_open_library(struct sb_job *job, const char *path,
                                   struct sb_molecule_columns columns)
{
    double started = sb_now();
    struct sb_library *library = sb_allocate(sizeof *library);
    *library = (struct sb_library){
        .path = path,
        .file = sb_molecules_open(path, columns),
        .with_size = sb_allocate((SB_MOST_FEATURES + 1) * (int64_t)sizeof(int64_t)),
        .normal = sb_allocate(SB_MOST_FEATURES),
    };
    sb_job_own(job, library, close_library);
    struct doubts doubts = {0};
    for (struct sb_molecule molecule; sb_next_molecule(library->file, &molecule);)
        count_molecule(library, molecule, &doubts);
    library->place = library->count;
    if (library->count == 0)
        sb_refuse("%s: has no molecules", path);
    voice_doubts(job, library, &doubts);
    sb_agree();
    if (!sb_true_on_all(sb_least_of_all(library->count) == library->count))
        sb_refuse("%s: is not the same on all ranks; use a shared file system", path);

    sb_append(&job->inputs, "%s%s, %s", *job->inputs.text ? "\n" : "", path,
              sb_count_text(library->count, "molecule").text);
    sb_count_early_reading(job, started);
    return library;
}

struct sb_molecule sb_molecule_at(struct sb_library *library, int64_t index)
{
    if (index < library->place) {
        sb_molecules_rewind(library->file);
        library->place = 0;
    }
    struct sb_molecule molecule = {0};
    for (; library->place <= index; library->place++) {
        if (!sb_next_molecule(library->file, &molecule) ||
            strlen(molecule.smiles) > SB_MOST_FEATURES)
            sb_refuse_changed(library->path);
    }
    return molecule;
}

static void free_queries(void *context)
{
    struct sb_queries *queries = context;
    sb_dictionary_free(&queries->dictionary);
    free(queries->ends);
    free(queries->features);
    free(queries);
}

struct sb_queries *sb_load_queries(struct sb_job *job, struct sb_library *library)
{
    double started = sb_now();
    int64_t total = 0;
    for (int64_t size = 0; size <= SB_MOST_FEATURES; size++)
        total += size * library->with_size[size];
    int64_t bytes =
        total * (int64_t)sizeof(int32_t) + (library->count + 1) * (int64_t)sizeof(int64_t);
    if (bytes > job->resources.host_bytes)
        sb_refuse("--host-memory: every rank holds the queries, which need %s, and a rank has %s; "
                  "give the smaller file second",
                  sb_bytes_text(bytes).text, sb_bytes_text(job->resources.host_bytes).text);

    struct sb_queries *queries = sb_allocate(sizeof *queries);
    sb_job_own(job, queries, free_queries);
    queries->count = library->count;
    queries->ends = sb_allocate((library->count + 1) * (int64_t)sizeof *queries->ends);
    queries->features = sb_allocate(total * (int64_t)sizeof *queries->features);
    for (int64_t i = 0, *end = queries->ends; i < library->count; i++, end++) {
        int pieces = sb_normalise_smiles(sb_molecule_at(library, i).smiles, library->normal);
        if (end[0] + pieces > total)
            sb_refuse_changed(library->path);
        end[1] = end[0] + sb_list_features(&queries->dictionary, library->normal, pieces, true,
                                           queries->features + end[0]);
    }
    sb_agree();
    job->resources.host_bytes_taken += bytes + sb_dictionary_bytes(&queries->dictionary);
    sb_count_early_reading(job, started);
    return queries;
}

struct sb_dataset sb_names_dataset(const struct sb_library *library, const char *name)
{
    return (struct sb_dataset){name, {1, {library->count}}, .text_bytes = library->name_bytes};
}

static const char *name_at(void *library, int64_t index)
{
    return sb_molecule_at(library, index).name;
}

void sb_write_names(struct sb_job *job, struct sb_library *library, int dataset)
{
    sb_write_texts(job, dataset, name_at, library);
}
