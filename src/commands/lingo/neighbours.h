/* Writes /neighbours, which lists the pairs of molecules that reach --min-similarity. Every
 * function is collective. */
#ifndef SB_COMMANDS_LINGO_NEIGHBOURS_H
#define SB_COMMANDS_LINGO_NEIGHBOURS_H

#include "src/methods/lingo/search.h"
#include "src/run/job.h"

/* Notes in a dry run's report how much disk a pair takes. If every pair will be kept, it also
 * refuses a disk that is too small. */
void sb_estimate_neighbours(struct sb_job *job, const struct sb_lingo *lingo);

/* Opens the scratch files in which the pairs collect. Call this before the search. */
void sb_open_neighbours(struct sb_job *job, struct sb_lingo *lingo);

/* Copies the pairs to the output after the search, and returns their number. */
int64_t sb_write_neighbours(struct sb_job *job, const struct sb_lingo *lingo);

#endif
