/* How an array that is written is cut into chunks, and how the chunks are packed into shards.
 *
 * The grid depends only on the shape and the element, so a resumed run finds the same one. A
 * chunk's number is its shard's number times `places`, plus its place in the shard. Both count in C
 * order.
 */
#ifndef SB_ZARR_SHARD_GRID_H
#define SB_ZARR_SHARD_GRID_H

#include "kernels/base/shape.h"

/* No chunk is larger, unless one element is. */
#define SB_LARGEST_CHUNK (5 * SB_MIB / 4)

struct sb_shard_grid {
    struct sb_shape shape;
    int64_t element_bytes, chunk_bytes;
    /* Along each axis: the elements of a chunk, the chunks of a shard, and the shards. */
    int64_t chunk[SB_MAX_AXES], shard[SB_MAX_AXES], across[SB_MAX_AXES];
    int64_t shards, places;
};

struct sb_shard_grid sb_choose_shard_grid(const struct sb_shape *shape, int64_t element_bytes);

/* The chunks that a region touches, as ranges of their indices along each axis. */
struct sb_subarray sb_chunks_under(const struct sb_shard_grid *grid,
                                   const struct sb_subarray *region);

/* The number of the chunk that is `nth` in C order among those. */
int64_t sb_nth_chunk(const struct sb_shard_grid *grid, const struct sb_subarray *chunks,
                     int64_t nth);

/* The elements of a chunk that lie within the array. A shard at the edge has chunks with none. */
struct sb_subarray sb_chunk_region(const struct sb_shard_grid *grid, int64_t chunk);

/* The same chunk with the padding that it has in memory and in its file. */
struct sb_subarray sb_padded_chunk(const struct sb_shard_grid *grid, int64_t chunk);

/* How many chunks of a shard have elements. */
int64_t sb_chunks_in_shard(const struct sb_shard_grid *grid, int64_t shard);

/* One of the first chunks of a shard. Its place differs from shard to shard. */
int64_t sb_anchor_chunk(const struct sb_shard_grid *grid, int64_t shard);

/* The name of a shard's file, such as "c.3.0.1". To be freed. */
char *sb_shard_key(const struct sb_shard_grid *grid, int64_t shard);

/* What two regions share. */
struct sb_subarray sb_shared_region(const struct sb_subarray *a, const struct sb_subarray *b);

/* Copies what two regions share, from the dense buffer of one to that of the other. */
void sb_copy_shared(void *to, const struct sb_subarray *to_region, const void *from,
                    const struct sb_subarray *from_region, int64_t element_bytes);

#endif
