/* The indexes of a step's inputs. Rank 0 makes each one once, and the step keeps it. */
#ifndef SB_INDEXES_H
#define SB_INDEXES_H

#include "src/cli/step.h"
#include "src/io/base/index.h"

/* For rank 0, or for any rank once the index has been shared. It may refuse. */
const struct sb_index *sb_index_of(struct sb_step *step, const char *input);

/* Collective. Gives every rank the index of rank 0. */
const struct sb_index *sb_share_index(struct sb_step *step, const char *input);

/* No input may still be open. */
void sb_forget_indexes(struct sb_step *step);

/* The list is to be freed, and the paths belong to the indexes. */
struct sb_paths {
    const char **list;
    int64_t count;
};

/* For rank 0. The SB_FILES or SB_FOLDERS, at any depth, that hold the elements of one of the step's
 * sources. */
struct sb_paths sb_files_behind(struct sb_step *step, int source, enum sb_index_part part);

#endif
