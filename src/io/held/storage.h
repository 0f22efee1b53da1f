/* The memory in which one rank holds its part of a temporary output: blocks on the GPU, on the host
 * or in a scratch file. The scratch file has no name, so it is gone however the process ends.
 *
 * Nothing here is collective, and every copy is done when its call returns. */
#ifndef SB_HELD_STORAGE_H
#define SB_HELD_STORAGE_H

#include "kernels/base/device.h"

/* From the fastest to the slowest. */
enum sb_tier { SB_GPU_MEMORY, SB_HOST_MEMORY, SB_SCRATCH_FILE, SB_TIERS };

/* Bytes of each tier. A scratch file is never limited, so its entry is ignored in a limit. */
struct sb_tier_bytes {
    int64_t bytes[SB_TIERS];
};

struct sb_stored_block {
    enum sb_tier tier;
    char *memory;
    int64_t offset; /* In the scratch file. */
    int64_t bytes;
};

/* It starts zeroed but for its path and its room. */
struct sb_tiered_storage {
    const char *path; /* The scratch file is made beside this. */
    struct sb_tier_bytes room, taken;
    struct sb_stored_block *blocks;
    int count;
    bool has_file;
    int file;
};

/* Adds a block in the fastest tier that has room for `least` bytes, and returns its index. The
 * block has `wanted` bytes if there is room for those. */
int sb_add_block(struct sb_tiered_storage *storage, int64_t least, int64_t wanted);

/* Moves a block to a slower tier. */
void sb_demote_block(struct sb_tiered_storage *storage, int block, enum sb_tier tier);

void sb_empty_storage(struct sb_tiered_storage *storage);

/* Copies bytes into a block. Any thread may call this and the next. */
void sb_put_bytes(const struct sb_tiered_storage *storage, const struct sb_stored_block *block,
                  struct sb_range bytes, const void *from, bool is_from_gpu);

/* Copies runs out of a block. They start at `offset`, and `copy.from` is ignored. */
void sb_get_runs(const struct sb_tiered_storage *storage, const struct sb_stored_block *block,
                 int64_t offset, struct sb_copy copy, bool is_to_gpu);

#endif
