/* How an output array is cut into chunks, and how the chunks are packed into shards.
 *
 * The grid depends only on the array's shape and element size, so a resumed run finds the same
 * grid. Each shard has `places` places for chunks. A chunk's number is its shard's number times
 * `places`, plus its place in the shard. Shards and places are both counted in C order. */
#ifndef SB_ZARR_SHARD_GRID_H
#define SB_ZARR_SHARD_GRID_H

#include "kernels/base/shape.h"

/* No chunk is larger than this, unless a single element is. */
#define SB_LARGEST_CHUNK (5 * SB_MIB / 4)

struct sb_shard_grid {
    struct sb_shape shape;
    int64_t element_bytes, chunk_bytes;
    /* Along each axis, a chunk has `chunk` elements, a shard has `shard` chunks, and the array has
     * `across` shards. */
    int64_t chunk[SB_MAX_AXES], shard[SB_MAX_AXES], across[SB_MAX_AXES];
    int64_t shards, places;
};

struct sb_shard_grid sb_choose_shard_grid(const struct sb_shape *shape, int64_t element_bytes);

/* Returns the chunks that a region touches, as ranges of their indices along each axis. */
struct sb_subarray sb_chunks_under(const struct sb_shard_grid *grid,
                                   const struct sb_subarray *region);

/* Returns the number of the chunk that is `nth` in C order among `chunks`. */
int64_t sb_nth_chunk(const struct sb_shard_grid *grid, const struct sb_subarray *chunks,
                     int64_t nth);

/* Returns the part of a chunk that lies within the array. That part is empty for some chunks of a
 * shard at the edge. */
struct sb_subarray sb_chunk_region(const struct sb_shard_grid *grid, int64_t chunk);

/* Returns the whole region of a chunk, including the padding that it has in memory and in its
 * file. */
struct sb_subarray sb_padded_chunk(const struct sb_shard_grid *grid, int64_t chunk);

/* Returns how many chunks of a shard have elements. */
int64_t sb_chunks_in_shard(const struct sb_shard_grid *grid, int64_t shard);

/* Returns the anchor chunk, whose writer owns the shard (see output_store.h). It lies in the
 * shard's first layer of chunks, at a place that differs from shard to shard. */
int64_t sb_anchor_chunk(const struct sb_shard_grid *grid, int64_t shard);

/* Returns the name of a shard's file, such as "c.3.0.1", to be freed. */
char *sb_shard_key(const struct sb_shard_grid *grid, int64_t shard);

/* Returns the intersection of two regions. */
struct sb_subarray sb_shared_region(const struct sb_subarray *a, const struct sb_subarray *b);

/* Copies the intersection of two regions, from the dense buffer of one region to that of the
 * other. */
void sb_copy_shared(void *to, const struct sb_subarray *to_region, const void *from,
                    const struct sb_subarray *from_region, int64_t element_bytes);

#endif
