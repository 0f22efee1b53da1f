/* The best matches of a few references among very many queries, as when one molecule is looked up
 * in a library. The similarity is symmetric, so the two files change places: the references are
 * held, and the queries are streamed. The result is the same, and the library needs no memory. */
#ifndef SB_BEST_OF_FEW_H
#define SB_BEST_OF_FEW_H

#include "src/methods/lingo/search.h"

/* This depends on neither the ranks nor their memory, so a resumed run decides in the same way. */
bool sb_has_few_references(const struct sb_lingo *lingo, const struct sb_library *queries);

/* Collective. Does the whole step, and writes /top and the names. */
void sb_find_best_of_few(struct sb_job *job, const struct sb_lingo *lingo,
                         struct sb_library *queries);

#endif
