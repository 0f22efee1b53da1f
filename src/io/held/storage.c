#include "src/io/held/storage.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "src/base/allocation.h"
#include "src/base/error.h"
#include "src/base/host.h"
#include "src/base/node.h"
#include "src/base/second_queues.h"
#include "src/io/base/paths.h"

/* What passes through the host on its way is cut into parts of this size. */
#define PART_BYTES (4 * SB_MIB)
/* Shorter runs are fetched together with the gaps between them. */
#define SHORTEST_RUN (4 * SB_KIB)

static void check_file(const struct sb_tiered_storage *storage, bool succeeded)
{
    if (!succeeded)
        sb_fault("%s: its scratch file has failed (%s)", storage->path, strerror(errno));
}

static void open_file(struct sb_tiered_storage *storage)
{
    char *target = sb_follow_links(storage->path), *folder = sb_folder_of(target);
    char *name = sb_format("%s.splitbox-XXXXXX", folder);
    free(target);
    storage->file = mkstemp(name);
    check_file(storage, storage->file >= 0 && unlink(name) == 0);
    storage->has_file = true;
    free(name);
    free(folder);
}

/* Reads into `to`, or else writes `from`. */
static void move_in_file(const struct sb_tiered_storage *storage, struct sb_range bytes, char *to,
                         const char *from)
{
    for (int64_t done = 0; done < bytes.count;) {
        int64_t left = bytes.count - done, offset = bytes.first + done;
        ssize_t moved = to ? pread(storage->file, to + done, left, offset)
                           : pwrite(storage->file, from + done, left, offset);
        check_file(storage, moved > 0 || (moved < 0 && errno == EINTR));
        done += sb_max(moved, 0);
    }
}

static const struct sb_device *device_of(enum sb_tier tier)
{
    return tier == SB_GPU_MEMORY ? sb_second_queues() : &sb_cpu;
}

static struct sb_stored_block new_block(struct sb_tiered_storage *storage, enum sb_tier tier,
                                        int64_t bytes)
{
    struct sb_stored_block block = {tier, .bytes = bytes};
    if (tier == SB_SCRATCH_FILE && !storage->has_file)
        open_file(storage);
    if (tier == SB_SCRATCH_FILE)
        block.offset = storage->taken.bytes[tier];
    else
        block.memory = sb_device_allocate(device_of(tier), bytes);
    storage->taken.bytes[tier] += bytes;
    return block;
}

static void release_block(struct sb_tiered_storage *storage, const struct sb_stored_block *block)
{
    if (block->memory)
        sb_device_release(device_of(block->tier), block->memory);
    storage->taken.bytes[block->tier] -= block->bytes;
}

int sb_add_block(struct sb_tiered_storage *storage, int64_t least, int64_t wanted)
{
    enum sb_tier tier = SB_GPU_MEMORY;
    while (tier < SB_SCRATCH_FILE && storage->room.bytes[tier] - storage->taken.bytes[tier] < least)
        tier++;
    if (tier < SB_SCRATCH_FILE)
        wanted = sb_min(wanted, storage->room.bytes[tier] - storage->taken.bytes[tier]);
    storage->blocks = sb_grow(storage->blocks, storage->count, sizeof *storage->blocks);
    storage->blocks[storage->count] = new_block(storage, tier, sb_max(least, wanted));
    return storage->count++;
}

void sb_demote_block(struct sb_tiered_storage *storage, int block, enum sb_tier tier)
{
    struct sb_stored_block old = storage->blocks[block];
    storage->blocks[block] = new_block(storage, tier, old.bytes);
    sb_put_bytes(storage, &storage->blocks[block], (struct sb_range){0, old.bytes}, old.memory,
                 old.tier == SB_GPU_MEMORY);
    release_block(storage, &old);
}

void sb_empty_storage(struct sb_tiered_storage *storage)
{
    while (storage->count > 0)
        release_block(storage, &storage->blocks[--storage->count]);
    free(storage->blocks);
    if (storage->has_file)
        close(storage->file);
    *storage = (struct sb_tiered_storage){storage->path};
}

void sb_put_bytes(const struct sb_tiered_storage *storage, const struct sb_stored_block *block,
                  struct sb_range bytes, const void *from, bool is_from_gpu)
{
    if (block->memory) {
        sb_copy_in_second_queues(
            (struct sb_copy){block->memory + bytes.first, 0, (char *)from, 0, bytes.count, 1},
            is_from_gpu || block->tier == SB_GPU_MEMORY);
        return;
    }
    bytes.first += block->offset;
    if (!is_from_gpu) {
        move_in_file(storage, bytes, NULL, from);
        return;
    }
    char *buffer = sb_allocate(sb_min(PART_BYTES, bytes.count));
    for (int64_t done = 0; done < bytes.count; done += PART_BYTES) {
        struct sb_range part = {bytes.first + done, sb_min(PART_BYTES, bytes.count - done)};
        sb_copy_in_second_queues((struct sb_copy){buffer, 0, (char *)from + done, 0, part.count, 1},
                                 true);
        move_in_file(storage, part, NULL, buffer);
    }
    free(buffer);
}

static void get_to_host(const struct sb_tiered_storage *storage,
                        const struct sb_stored_block *block, struct sb_range bytes, char *to)
{
    if (block->memory)
        sb_copy_in_second_queues(
            (struct sb_copy){to, 0, block->memory + bytes.first, 0, bytes.count, 1},
            block->tier == SB_GPU_MEMORY);
    else
        move_in_file(storage, (struct sb_range){block->offset + bytes.first, bytes.count}, to,
                     NULL);
}

/* Fetches as many runs as fit into a buffer on the host, or a part of one, and then copies them. */
static void get_through_host(const struct sb_tiered_storage *storage,
                             const struct sb_stored_block *block, int64_t offset,
                             struct sb_copy copy, bool is_to_gpu)
{
    bool is_short = copy.width < SHORTEST_RUN && copy.height > 1;
    int64_t together = is_short ? sb_clamp(PART_BYTES / copy.from_pitch, 1, copy.height) : 1;
    char *buffer = sb_allocate((together - 1) * copy.from_pitch + sb_min(PART_BYTES, copy.width));
    for (int64_t run = 0; run < copy.height; run += together) {
        for (int64_t done = 0; done < copy.width; done += PART_BYTES) {
            struct sb_copy part = copy;
            part.from = buffer;
            part.to += run * copy.to_pitch + done;
            part.width = sb_min(PART_BYTES, copy.width - done);
            part.height = sb_min(together, copy.height - run);
            get_to_host(storage, block,
                        (struct sb_range){offset + run * copy.from_pitch + done,
                                          (part.height - 1) * copy.from_pitch + part.width},
                        buffer);
            sb_copy_in_second_queues(part, is_to_gpu);
        }
    }
    free(buffer);
}

void sb_get_runs(const struct sb_tiered_storage *storage, const struct sb_stored_block *block,
                 int64_t offset, struct sb_copy copy, bool is_to_gpu)
{
    bool is_from_gpu = block->tier == SB_GPU_MEMORY;
    if (!is_to_gpu && copy.height == 1) {
        get_to_host(storage, block, (struct sb_range){offset, copy.width}, copy.to);
    } else if (!block->memory || (is_from_gpu && !is_to_gpu && copy.width < SHORTEST_RUN)) {
        get_through_host(storage, block, offset, copy, is_to_gpu);
    } else {
        copy.from = block->memory + offset;
        sb_copy_in_second_queues(copy, is_from_gpu || is_to_gpu);
    }
}
