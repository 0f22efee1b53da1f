/* Loads the files of molecules, and writes their names. */
#ifndef SB_COMMANDS_LINGO_FILES_H
#define SB_COMMANDS_LINGO_FILES_H

#include "src/methods/lingo/library.h"
#include "src/run/job.h"

/* Collective. Goes through the file, refuses what is wrong with it, and warns of what is doubtful.
 * The job owns the library. */
struct sb_library *sb_open_library(struct sb_job *job, const char *path,
                                   struct sb_molecule_columns columns);

/* Collective. Rank 0 reads the queries for all ranks. The job owns the queries. */
struct sb_queries *sb_load_queries(struct sb_job *job, struct sb_library *library);

/* These describe the dataset of a library's names, and write it. Writing is collective. */
struct sb_dataset sb_names_dataset(const struct sb_library *library, const char *name);
void sb_write_names(struct sb_job *job, struct sb_library *library, int dataset);

#endif
