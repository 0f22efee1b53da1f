#include "src/commands/lingo/files.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "kernels/lingo/lingo.h"
#include "src/base/allocation.h"
#include "src/base/world.h"
#include "src/io/base/raw.h"
#include "src/run/writing.h"

/* Up to this many entries that are not SMILES are no sign of a wrong column. */
enum { FEW_INVALID = 10 };

static void close_library(void *context)
{
    struct sb_library *library = context;
    sb_molecules_close(library->file);
    free(library->marks);
    free(library->with_size);
    free(library->normal);
    free(library);
}

/* The entries that do not look like SMILES. They are compared all the same. */
struct invalid_smiles {
    int64_t count, empty;
    struct sb_text first;
};

static void count_molecule(struct sb_library *library, struct sb_molecule molecule,
                           struct invalid_smiles *invalid)
{
    int64_t name_length = (int64_t)strlen(molecule.name);
    if (strlen(molecule.smiles) > SB_MOST_FEATURES || name_length > LONGEST_NAME)
        sb_refuse("%s, line %" PRId64 ": the limit is %d bytes for a SMILES, and %d for a name",
                  library->path, molecule.line, SB_MOST_FEATURES, LONGEST_NAME);
    library->count++;
    library->name_bytes = sb_max(library->name_bytes, name_length + 1);
    int pieces = sb_normalise_smiles(molecule.smiles, library->normal);
    library->with_size[pieces]++;
    library->pieces += pieces;
    invalid->empty += !*molecule.smiles;
    if (sb_smiles_likeness(molecule.smiles) == SB_NO_SMILES && invalid->count++ == 0)
        sb_append(&invalid->first, "'%.40s' in line %" PRId64, molecule.smiles, molecule.line);
}

static void report_invalid_smiles(struct sb_job *job, const struct sb_library *library,
                                  const struct invalid_smiles *invalid)
{
    int64_t other = invalid->count - invalid->empty;
    if (other > FEW_INVALID && 2 * other > library->count - invalid->empty)
        sb_refuse("%s: most of it is not SMILES, such as %s; in a table, name the column of SMILES "
                  "with --column",
                  library->path, invalid->first.text);
    if (invalid->count)
        sb_warn(&job->report,
                "%s: entries that are not SMILES are compared as plain text: %" PRId64
                " in all, the first %s",
                library->path, invalid->count, invalid->first.text);
    struct sb_smiles_doubt columns = sb_doubt_about_smiles(library->file);
    if (columns.taken)
        sb_warn(&job->report,
                "%s: column %d is read as the SMILES, though column %d could be; add a header "
                "that calls the right one 'smiles'",
                library->path, columns.taken, columns.other);
    struct sb_range commented = sb_rows_commented_out(library->file);
    if (commented.count)
        sb_warn(&job->report,
                "%s: rows that start with # are left out, though they have a SMILES: %" PRId64
                " in all, the first in line %" PRId64,
                library->path, commented.count, commented.first);
}

static int64_t marks_bytes(int64_t marks)
{
    return marks * (int64_t)sizeof(struct sb_text_place);
}

static void survey(struct sb_job *job, struct sb_library *library)
{
    struct invalid_smiles invalid = {0};
    for (int64_t marks = 0, room = 0;;) {
        if (library->count % SB_MOLECULES_FOR_A_MARK == 0) {
            if (marks == room)
                library->marks = sb_reallocate(library->marks, marks_bytes(room = 2 * room + 1));
            library->marks[marks++] = sb_molecules_place(library->file);
        }
        struct sb_molecule molecule;
        if (!sb_next_molecule(library->file, &molecule))
            break;
        count_molecule(library, molecule, &invalid);
    }
    if (library->count == 0)
        sb_refuse("%s: has no molecules", library->path);
    report_invalid_smiles(job, library, &invalid);
}

static void share_survey(struct sb_library *library)
{
    sb_broadcast(&library->count, sizeof library->count);
    sb_broadcast(&library->name_bytes, sizeof library->name_bytes);
    sb_broadcast(&library->pieces, sizeof library->pieces);
    sb_broadcast(library->with_size, (SB_MOST_FEATURES + 1) * (int64_t)sizeof(int64_t));
    int64_t bytes = marks_bytes(sb_ceil_div(library->count, SB_MOLECULES_FOR_A_MARK));
    library->marks = sb_reallocate(library->marks, bytes);
    sb_broadcast(library->marks, bytes);
    library->place = library->count;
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
    sb_own(&job->owner, library, close_library);
    struct sb_raw_file raw = sb_raw_open(path);
    sb_raw_close(&raw);
    if (job->world->rank == 0)
        survey(job, library);
    sb_agree();
    share_survey(library);
    if (!sb_true_on_all(sb_least_of_all(raw.size) == raw.size))
        sb_refuse("%s: is not the same on all ranks; use a shared file system", path);

    sb_append(&job->report.inputs, "%s%s, %s%s", *job->report.inputs.text ? "\n" : "", path,
              sb_count_text(library->count, "molecule").text,
              sb_has_unused_columns(library->file) ? ", named by their lines (see --name-column)"
                                                   : "");
    sb_count_early_reading(&job->report, started);
    return library;
}

static void free_queries(void *context)
{
    struct sb_queries *queries = context;
    sb_dictionary_free(&queries->dictionary);
    free(queries->ends);
    free(queries->features);
    free(queries);
}

static void list_all_features(struct sb_queries *queries, struct sb_library *library)
{
    for (int64_t i = 0, *end = queries->ends; i < library->count; i++, end++) {
        int pieces = sb_normalise_smiles(sb_molecule_at(library, i).smiles, library->normal);
        if (end[0] + pieces > library->pieces)
            sb_refuse_changed(library->path);
        end[1] = end[0] + sb_list_features(&queries->dictionary, library->normal, pieces, true,
                                           queries->features + end[0]);
    }
}

struct sb_queries *sb_load_queries(struct sb_job *job, struct sb_library *library)
{
    double started = sb_now();
    int64_t ends_bytes = (library->count + 1) * (int64_t)sizeof(int64_t);
    int64_t features_bytes = library->pieces * (int64_t)sizeof(int32_t);
    int64_t bytes = ends_bytes + features_bytes;
    if (bytes > job->resources.host_bytes)
        sb_refuse("--host-memory: every rank holds the molecules of %s, which need %s, and a rank "
                  "has %s; the first of two files may have any size",
                  library->path, sb_bytes_text(bytes).text,
                  sb_bytes_text(job->resources.host_bytes).text);

    struct sb_queries *queries = sb_allocate(sizeof *queries);
    sb_own(&job->owner, queries, free_queries);
    queries->count = library->count;
    queries->ends = sb_allocate(ends_bytes);
    queries->features = sb_allocate(features_bytes);
    if (job->world->rank == 0)
        list_all_features(queries, library);
    sb_agree();
    sb_broadcast(queries->ends, ends_bytes);
    sb_broadcast(queries->features, features_bytes);
    sb_broadcast_dictionary(&queries->dictionary);
    job->resources.host_bytes_taken += bytes + sb_dictionary_bytes(&queries->dictionary);
    sb_count_early_reading(&job->report, started);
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
    sb_write_texts(job->output, dataset, name_at, library);
}
