/* A file of molecules in a job. Rank 0 goes through it and sends the others an index, with which
 * each of them parses only its own blocks. */
#ifndef SB_LIBRARY_H
#define SB_LIBRARY_H

#include "src/io/molecules/molecules.h"
#include "src/methods/lingo/features.h"
#include "src/run/job.h"

struct sb_library {
    const char *path;
    struct sb_molecules *file;
    int64_t count, name_bytes, pieces;
    int64_t *with_size;          /* How many molecules have each number of pieces. */
    struct sb_text_place *marks; /* Where the molecules are, at even intervals. */

    int64_t place; /* Of the next molecule that will be read. */
    char *normal;  /* Room for sb_normalise_smiles(). */
};

/* The features of all queries, one after the other. */
struct sb_queries {
    struct sb_dictionary dictionary;
    int64_t count;
    int64_t *ends; /* From 0. */
    int32_t *features;
};

/* Collective. Goes through the file, refuses what is wrong with it, and warns of what is doubtful.
 * The job owns the library. */
struct sb_library *sb_open_library(struct sb_job *job, const char *path,
                                   struct sb_molecule_columns columns);

/* Not collective. Reads molecule `index`, which is quick if it is the next one. */
struct sb_molecule sb_molecule_at(struct sb_library *library, int64_t index);

/* Collective. Rank 0 reads them for all ranks. The job owns the queries. */
struct sb_queries *sb_load_queries(struct sb_job *job, struct sb_library *library);

/* The dataset of its names; and, collective, writing it. */
struct sb_dataset sb_names_dataset(const struct sb_library *library, const char *name);
void sb_write_names(struct sb_job *job, struct sb_library *library, int dataset);

#endif
