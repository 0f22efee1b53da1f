/* A file that is written from start to end, as bytes that the caller has encoded. Its one dataset
 * only describes it in the summary. It saves no progress. Every function is collective. */
#ifndef SB_APPENDED_OUTPUT_H
#define SB_APPENDED_OUTPUT_H

#include "src/io/base/flat_output.h"

#define SB_APPENDING_OPERATIONS                                                                    \
    .is_appended = true, .add = sb_appended_add, .finish = sb_flat_finish

void sb_appended_add(struct sb_output *output, int dataset);

/* Appends the bytes of all ranks, in the order of the ranks. Returns the size of the file. */
int64_t sb_append_to_output(struct sb_output *output, const void *data, int64_t bytes);

#endif
