/* Writes the small datasets of an output. */
#ifndef SB_RUN_WRITING_H
#define SB_RUN_WRITING_H

#include "src/io/output.h"

/* Collective. Writes all of a small dataset, from rank 0. */
void sb_write_whole(struct sb_output *output, int dataset, const void *data);

/* Collective. Writes a dataset of strings, which rank 0 asks for in their order. */
void sb_write_texts(struct sb_output *output, int dataset,
                    const char *(*text_at)(void *context, int64_t index), void *context);

#endif
