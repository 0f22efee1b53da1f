#include "src/io/zarr/shard_grid.h"

#include <inttypes.h>
#include <string.h>

#include "kernels/base/text.h"
#include "src/base/allocation.h"

/* The rows of a tile span at most this many bytes of the array. A rank that writes in C order
 * gathers that much before any of those tiles is whole. */
#define LARGEST_BAND (32 * SB_MIB)

/* Uncompressed. A shard is smaller than a rank's run of blocks in a stream, so that most shards are
 * written by one rank alone. */
#define SMALL_SHARD (64 * SB_MIB)
#define LARGE_SHARD (256 * SB_MIB)
enum { SHARDS_WANTED = 128 };

/* Ranks seldom divide the last axis, so a tile may be so many times as wide as it is high. */
enum { WIDEST_TILE = 4 };

/* Halving gives equal parts with little padding, whose borders are those of 2, 4 or 8 ranks. */
static void halve(int64_t *length)
{
    *length = sb_ceil_div(*length, 2);
}

static bool exceeds(const int64_t *lengths, int axes, int64_t unit, int64_t limit)
{
    return sb_product(lengths, axes) > sb_max(1, limit / unit);
}

/* Halves the first `cut` axes, the slowest first, until so many units fit into `limit`. */
static void shrink(int64_t *lengths, int axes, int cut, int64_t unit, int64_t limit)
{
    for (int axis = 0; axis < cut; axis++) {
        while (lengths[axis] > 1 && exceeds(lengths, axes, unit, limit))
            halve(&lengths[axis]);
    }
}

/* A chunk is a tile of a large plane, or a brick of several small planes. */
static void choose_chunk(struct sb_shard_grid *grid, int axes)
{
    int64_t *chunk = grid->chunk, bytes = grid->element_bytes;
    for (int axis = 0; axis < axes; axis++)
        chunk[axis] = sb_max(1, grid->shape.length[axis]);
    shrink(chunk, axes, axes < 2 ? axes : axes - 2, bytes, SB_LARGEST_CHUNK);
    if (axes < 2)
        return;
    int64_t *tile = chunk + axes - 2;
    shrink(tile, 2, 1, bytes, LARGEST_BAND);
    while (exceeds(tile, 2, bytes, SB_LARGEST_CHUNK))
        halve(&tile[tile[0] == 1 || tile[1] > WIDEST_TILE * tile[0]]);
}

struct sb_shard_grid sb_choose_shard_grid(const struct sb_shape *shape, int64_t element_bytes)
{
    struct sb_shard_grid grid = {*shape, element_bytes};
    int axes = shape->axes;
    choose_chunk(&grid, axes);
    grid.chunk_bytes = sb_product(grid.chunk, axes) * element_bytes;
    for (int axis = 0; axis < axes; axis++)
        grid.shard[axis] = sb_max(1, sb_ceil_div(shape->length[axis], grid.chunk[axis]));
    int64_t wanted = sb_shape_size(shape) * element_bytes / SHARDS_WANTED;
    shrink(grid.shard, axes, axes, grid.chunk_bytes, sb_clamp(wanted, SMALL_SHARD, LARGE_SHARD));
    for (int axis = 0; axis < axes; axis++)
        grid.across[axis] = sb_ceil_div(shape->length[axis], grid.chunk[axis] * grid.shard[axis]);
    grid.places = sb_product(grid.shard, axes);
    grid.shards = sb_product(grid.across, axes);
    return grid;
}

static void unravel(int64_t number, const int64_t *lengths, int axes, int64_t *index)
{
    for (int axis = axes - 1; axis >= 0; axis--) {
        index[axis] = number % lengths[axis];
        number /= lengths[axis];
    }
}

struct sb_subarray sb_chunks_under(const struct sb_shard_grid *grid,
                                   const struct sb_subarray *region)
{
    struct sb_subarray chunks = *region;
    for (int axis = 0; axis < region->axes; axis++) {
        chunks.start[axis] = region->start[axis] / grid->chunk[axis];
        chunks.count[axis] =
            sb_ceil_div(region->start[axis] + region->count[axis], grid->chunk[axis]) -
            chunks.start[axis];
    }
    return chunks;
}

int64_t sb_nth_chunk(const struct sb_shard_grid *grid, const struct sb_subarray *chunks,
                     int64_t nth)
{
    int64_t index[SB_MAX_AXES], shard = 0, place = 0;
    unravel(nth, chunks->count, chunks->axes, index);
    for (int axis = 0; axis < chunks->axes; axis++) {
        int64_t along = chunks->start[axis] + index[axis];
        shard = shard * grid->across[axis] + along / grid->shard[axis];
        place = place * grid->shard[axis] + along % grid->shard[axis];
    }
    return shard * grid->places + place;
}

struct sb_subarray sb_padded_chunk(const struct sb_shard_grid *grid, int64_t chunk)
{
    struct sb_subarray region = {grid->shape.axes};
    int64_t shard[SB_MAX_AXES], place[SB_MAX_AXES];
    unravel(chunk / grid->places, grid->across, region.axes, shard);
    unravel(chunk % grid->places, grid->shard, region.axes, place);
    for (int axis = 0; axis < region.axes; axis++) {
        region.start[axis] = (shard[axis] * grid->shard[axis] + place[axis]) * grid->chunk[axis];
        region.step[axis] = 1;
        region.count[axis] = grid->chunk[axis];
    }
    return region;
}

struct sb_subarray sb_chunk_region(const struct sb_shard_grid *grid, int64_t chunk)
{
    struct sb_subarray region = sb_padded_chunk(grid, chunk);
    for (int axis = 0; axis < region.axes; axis++)
        region.count[axis] =
            sb_clamp(grid->shape.length[axis] - region.start[axis], 0, region.count[axis]);
    return region;
}

static struct sb_subarray chunks_of_shard(const struct sb_shard_grid *grid, int64_t shard)
{
    struct sb_subarray region = sb_padded_chunk(grid, shard * grid->places);
    for (int axis = 0; axis < region.axes; axis++)
        region.count[axis] = sb_min(grid->chunk[axis] * grid->shard[axis],
                                    grid->shape.length[axis] - region.start[axis]);
    return sb_chunks_under(grid, &region);
}

int64_t sb_chunks_in_shard(const struct sb_shard_grid *grid, int64_t shard)
{
    struct sb_subarray chunks = chunks_of_shard(grid, shard);
    return sb_subarray_size(&chunks);
}

int64_t sb_anchor_chunk(const struct sb_shard_grid *grid, int64_t shard)
{
    struct sb_subarray chunks = chunks_of_shard(grid, shard);
    int outer = 0;
    while (outer < chunks.axes && chunks.count[outer] == 1)
        outer++;
    int64_t layer = outer < chunks.axes ? sb_subarray_size(&chunks) / chunks.count[outer] : 1;
    return sb_nth_chunk(grid, &chunks, shard % layer);
}

char *sb_shard_key(const struct sb_shard_grid *grid, int64_t shard)
{
    int64_t index[SB_MAX_AXES];
    unravel(shard, grid->across, grid->shape.axes, index);
    struct sb_text key = {"c"};
    for (int axis = 0; axis < grid->shape.axes; axis++)
        sb_append(&key, ".%" PRId64, index[axis]);
    return sb_format("%s", key.text);
}

struct sb_subarray sb_shared_region(const struct sb_subarray *a, const struct sb_subarray *b)
{
    struct sb_subarray shared = *a;
    for (int axis = 0; axis < a->axes; axis++) {
        int64_t end = sb_min(a->start[axis] + a->count[axis], b->start[axis] + b->count[axis]);
        shared.start[axis] = sb_max(a->start[axis], b->start[axis]);
        shared.count[axis] = sb_max(0, end - shared.start[axis]);
    }
    return shared;
}

static int64_t place_in(const struct sb_subarray *region, const int64_t *start,
                        const int64_t *index)
{
    int64_t place = 0;
    for (int axis = 0; axis < region->axes; axis++)
        place = place * region->count[axis] + start[axis] + index[axis] - region->start[axis];
    return place;
}

void sb_copy_shared(void *to, const struct sb_subarray *to_region, const void *from,
                    const struct sb_subarray *from_region, int64_t element_bytes)
{
    struct sb_subarray shared = sb_shared_region(to_region, from_region);
    if (sb_subarray_size(&shared) == 0)
        return;
    /* A run of consecutive elements covers the axes from `outer` on. */
    int outer = (int)sb_max(0, shared.axes - 1);
    while (outer > 0 && shared.count[outer] == to_region->count[outer] &&
           shared.count[outer] == from_region->count[outer])
        outer--;
    int64_t run_bytes = sb_product(shared.count + outer, shared.axes - outer) * element_bytes;
    int64_t index[SB_MAX_AXES] = {0};
    do {
        memcpy((char *)to + place_in(to_region, shared.start, index) * element_bytes,
               (const char *)from + place_in(from_region, shared.start, index) * element_bytes,
               run_bytes);
    } while (sb_next_index(index, shared.count, outer));
}
