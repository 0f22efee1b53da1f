/* The operations of a writer whose file holds one array, in one piece and in this machine's byte
 * order. Every rank can then write its own elements. */
#ifndef SB_FLAT_OUTPUT_H
#define SB_FLAT_OUTPUT_H

#include <stdio.h>

#include "src/io/base/writer.h"

enum { SB_HEADER_BYTES = 4096 };

/* Implements a writer's `add`. Rank 0 calls `write_headers`, which writes whatever comes before and
 * after the elements, and leaves room for them from byte SB_HEADER_BYTES on. Its errors must show
 * in ferror(). */
void sb_flat_add(struct sb_output *output, int dataset,
                 void (*write_headers)(FILE *file, const struct sb_dataset *array));

/* As sb_flat_add(), with the elements from byte `start` on. */
void sb_flat_add_at(struct sb_output *output, int dataset, int64_t start,
                    void (*write_headers)(FILE *file, const struct sb_dataset *array));

/* Faults, naming the file and errno, unless a call on the partial file has succeeded. */
void sb_flat_check(const struct sb_output *output, bool succeeded);

void sb_flat_write(struct sb_output *output, int dataset, const struct sb_subarray *region,
                   const void *data);
int64_t sb_flat_offset(const struct sb_output *output, int dataset);
void sb_flat_finish(struct sb_output *output);

/* The entries that every such writer has in its struct sb_writer. */
#define SB_FLAT_OPERATIONS .write = sb_flat_write, .offset = sb_flat_offset

#endif
