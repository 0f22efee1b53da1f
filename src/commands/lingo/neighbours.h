/* The tables of the pairs that are at least so similar. */
#ifndef SB_COMMANDS_LINGO_NEIGHBOURS_H
#define SB_COMMANDS_LINGO_NEIGHBOURS_H

#include "src/methods/lingo/search.h"
#include "src/run/job.h"

/* Collective. Says how much disk the tables will take, or refuses if that is known to be too much.
 */
void sb_declare_neighbours(struct sb_job *job, const struct sb_lingo *lingo);

/* These are collective, and come before and after the stream. The second returns the number of
 * pairs. */
void sb_open_neighbours(struct sb_job *job, struct sb_lingo *lingo);
int64_t sb_write_neighbours(struct sb_job *job, const struct sb_lingo *lingo);

#endif
