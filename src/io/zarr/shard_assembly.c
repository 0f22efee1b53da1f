#include "src/io/zarr/shard_assembly.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "src/base/allocation.h"
#include "src/base/world.h"
#include "src/io/base/inflate.h"
#include "src/io/zarr/output_inventory.h"
#include "src/io/zarr/write_chunks.h"

/* Within a chunk, a piece in the shard's file comes first, and then the larger pieces. */
static int by_chunk(const void *a, const void *b)
{
    const struct sb_zarr_piece *one = a, *other = b;
    const int64_t leads[] = {one->array - other->array, one->chunk - other->chunk,
                             one->is_logged - other->is_logged, other->elements - one->elements,
                             one->run - other->run};
    for (int i = 0; i < SB_LENGTH(leads); i++) {
        if (leads[i] != 0)
            return leads[i] > 0 ? 1 : -1;
    }
    return 0;
}

/* A resumed run may have repeated some elements. Each then has two right values, and keeps one of
 * them whole. */
static inline void overlay_words(char *to, const char *from, int64_t bytes, int word_bytes)
{
    for (int64_t at = 0; at < bytes; at += word_bytes) {
        uint64_t old = 0, fresh = 0;
        memcpy(&old, to + at, word_bytes);
        memcpy(&fresh, from + at, word_bytes);
        old = old ? old : fresh;
        memcpy(to + at, &old, word_bytes);
    }
}

/* Fills the zeros of a chunk from a fragment. */
static void overlay(char *to, const char *from, const struct sb_shard_grid *grid)
{
    if (grid->element_bytes % 8 == 0)
        overlay_words(to, from, grid->chunk_bytes, 8);
    else if (grid->element_bytes % 4 == 0)
        overlay_words(to, from, grid->chunk_bytes, 4);
    else if (grid->element_bytes % 2 == 0)
        overlay_words(to, from, grid->chunk_bytes, 2);
    else
        overlay_words(to, from, grid->chunk_bytes, 1);
}

/* Into the coder's `packed`. */
static bool read_piece(struct sb_store *store, struct sb_coder *coder,
                       const struct sb_zarr_piece *piece)
{
    if (piece->stored.bytes.count == 0)
        return true;
    char *name = sb_log_name(piece->run, piece->rank);
    bool is_read = sb_read_stored(store, store->scratch, name, piece->stored.bytes, coder->packed);
    free(name);
    errno = 0;
    return is_read && sb_check_write(store, sb_crc32(0, coder->packed, piece->stored.bytes.count) ==
                                                piece->stored.crc);
}

struct assembly {
    struct sb_store *store;
    struct sb_zarr_pieces *chunks; /* The pieces of each chunk that the shard's file lacks. */
    int64_t count;
};

static void assemble_chunk(void *context, struct sb_coder *coder, int64_t index)
{
    const struct assembly *assembly = context;
    struct sb_store *store = assembly->store;
    const struct sb_zarr_piece *first = assembly->chunks[index].list;
    const struct sb_shard_grid *grid = &store->arrays[first->array].grid;
    struct sb_subarray region = sb_chunk_region(grid, first->chunk);
    if (first->elements == sb_subarray_size(&region)) {
        if (read_piece(store, coder, first))
            sb_store_piece(store, *first, coder->packed);
        return;
    }
    memset(coder->chunk, 0, grid->chunk_bytes);
    for (const struct sb_zarr_piece *piece = first; piece < first + assembly->chunks[index].count;
         piece++) {
        int64_t bytes = piece->stored.bytes.count;
        if (bytes > 0 && read_piece(store, coder, piece) &&
            sb_unpack_chunk(store, coder, bytes, coder->spare, grid->chunk_bytes))
            overlay(coder->chunk, coder->spare, grid);
    }
    sb_store_chunk(store, coder, (int)first->array, first->chunk, coder->chunk,
                   sb_subarray_size(&region));
}

/* `pieces` are all those of the shard, in order. */
static void assemble_shard(struct sb_store *store, int array, int64_t shard,
                           struct sb_zarr_pieces pieces)
{
    const struct sb_shard_grid *grid = &store->arrays[array].grid;
    struct sb_zarr_pieces *present = &store->arrays[array].shards[shard].pieces;
    struct assembly assembly = {store, sb_allocate(grid->places * (int64_t)sizeof pieces)};
    present->count = 0;
    for (int64_t i = 0, end = 0; i < pieces.count; i = end) {
        while (end < pieces.count && pieces.list[end].chunk == pieces.list[i].chunk)
            end++;
        if (pieces.list[i].is_logged) {
            assembly.chunks[assembly.count++] = (struct sb_zarr_pieces){pieces.list + i, end - i};
            continue;
        }
        present->list = sb_grow(present->list, present->count, sizeof *present->list);
        present->list[present->count++] = pieces.list[i];
    }
    sb_run_coders(store, assembly.count, assembly.count, grid->chunk_bytes, assemble_chunk,
                  &assembly);
    sb_seal_shard(store, array, shard);
    free(assembly.chunks);
}

/* Leaves each shard that is not sealed with exactly one owner. That is its owner so far, if it has
 * one in this run. Every shard's size is then known to one rank, and is 0 on the others. */
static void share_out(struct sb_store *store, const struct sb_inventory *inventory)
{
    const struct sb_world *world = sb_world();
    for (int64_t i = 0; i < inventory->file_count; i++) {
        const struct sb_listed_file *listed = &inventory->files[i];
        if (listed->array == SB_LOG)
            continue;
        struct sb_growing_file *file = &store->arrays[listed->array].shards[listed->shard];
        int64_t owner = listed->run == store->run ? listed->rank : i % world->ranks;
        file->state = listed->is_sealed || owner != world->rank ? SB_SEALED : SB_OWNED;
        file->bytes = owner == world->rank ? listed->stored.bytes.count : 0;
        /* A shard that a purge of old files has taken would be read as zeros. */
        if (owner == world->rank && !sb_has_listed_size(store->destination, listed) &&
            sb_owns_store(store)) {
            errno = 0;
            sb_check_write(store, false);
        }
    }
    for (int64_t array = 0, turn = 0; array < store->count; array++) {
        for (int64_t shard = 0; shard < store->arrays[array].grid.shards; shard++) {
            struct sb_growing_file *file = &store->arrays[array].shards[shard];
            if (file->state == SB_NOT_OWNED)
                file->state = turn++ % world->ranks == world->rank ? SB_OWNED : SB_SEALED;
        }
    }
}

void sb_assemble_shards(struct sb_store *store)
{
    sb_store_gathered(store);
    sb_close_log(store);
    sb_require_written(store);
    struct sb_inventory *inventory = sb_take_inventory(store);
    struct sb_zarr_piece *next = sb_listed_pieces(inventory), *end = next + inventory->piece_count;
    qsort(next, inventory->piece_count, sizeof *next, by_chunk);
    share_out(store, inventory);
    for (int array = 0; array < store->count; array++) {
        const struct sb_stored_array *stored = &store->arrays[array];
        for (int64_t shard = 0; shard < stored->grid.shards; shard++) {
            struct sb_zarr_pieces pieces = {next};
            for (; next < end && next->array == array && next->chunk / stored->grid.places == shard;
                 next++)
                pieces.count++;
            if (stored->shards[shard].state == SB_OWNED && !store->failure)
                assemble_shard(store, array, shard, pieces);
        }
    }
    free(inventory);
    sb_sync_files(store, false);
    sb_require_written(store);
}
