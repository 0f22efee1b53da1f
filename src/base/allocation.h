/* Host memory and strings. If the memory runs out, these functions end the run with a fault. */
#ifndef SB_ALLOCATION_H
#define SB_ALLOCATION_H

#include "kernels/base/text.h"

/* Zeroed memory, to be released with free(). */
__attribute__((returns_nonnull)) void *sb_allocate(int64_t bytes);

/* As realloc(). */
__attribute__((returns_nonnull)) void *sb_reallocate(void *memory, int64_t bytes);

/* Makes room for one more item in a list of `count`, which started as NULL and has only grown by
 * this function. */
__attribute__((returns_nonnull)) void *sb_grow(void *list, int64_t count, int64_t bytes_each);

/* A new string, to be released with free(). */
__attribute__((returns_nonnull)) SB_PRINTF(1, 2) char *sb_format(const char *format, ...);

/* Adds a part to a comma-separated list on the heap, which starts as NULL. */
void sb_extend_list(char **list, const char *part);

#endif
