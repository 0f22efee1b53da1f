/* Loads the files of molecules, and writes their names. */
#ifndef SB_COMMANDS_LINGO_FILES_H
#define SB_COMMANDS_LINGO_FILES_H

#include "src/methods/lingo/library.h"
#include "src/run/job.h"

/* Collective. Scans a file of molecules, which is called a library. Refuses a malformed file, and
 * warns of entries that do not look like SMILES. The job owns the result. */
struct sb_library *sb_open_library(struct sb_job *job, const char *path,
                                   struct sb_molecule_columns columns);

/* Collective. Rank 0 reads the queries for all ranks. The job owns the queries. */
struct sb_queries *sb_load_queries(struct sb_job *job, struct sb_library *library);

/* Describes a dataset, called `name`, for the names of the library's molecules. */
struct sb_dataset sb_names_dataset(const struct sb_library *library, const char *name);

/* Collective. Writes the names of the molecules to that dataset. */
void sb_write_names(struct sb_job *job, struct sb_library *library, int dataset);

#endif
