/* Divides one allocation into several arrays. */
#ifndef SB_ARENA_H
#define SB_ARENA_H

#include "kernels/base/types.h"

/* Rounds up, so that what follows in the same allocation is aligned for any kernel too. */
static inline int64_t sb_aligned(int64_t bytes)
{
    return sb_round_up(bytes, 256);
}

/* sb_take() hands out consecutive parts of one allocation. If `memory` is NULL, it only adds up
 * their sizes in `bytes`, so one function can both size and divide the allocation. */
struct sb_arena {
    char *memory;
    int64_t bytes;
};

static inline void *sb_take(struct sb_arena *arena, int64_t count, int64_t bytes_each)
{
    char *part = arena->memory ? arena->memory + arena->bytes : arena->memory;
    arena->bytes += sb_aligned(count * bytes_each);
    return part;
}

#endif
