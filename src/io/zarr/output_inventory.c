#include "src/io/zarr/output_inventory.h"

#include <stdlib.h>
#include <string.h>

#include "src/base/allocation.h"
#include "src/base/error.h"
#include "src/base/world.h"
#include "src/io/base/shared_file.h"
#include "src/io/zarr/write_chunks.h"

struct lists {
    struct sb_listed_file *files;
    int64_t file_count;
    struct sb_zarr_pieces pieces;
};

static void add_file(struct lists *lists, const struct sb_listed_file *file)
{
    lists->files = sb_grow(lists->files, lists->file_count, sizeof *file);
    lists->files[lists->file_count++] = *file;
}

static void add_piece(struct lists *lists, const struct sb_zarr_piece *piece)
{
    lists->pieces.list = sb_grow(lists->pieces.list, lists->pieces.count, sizeof *piece);
    lists->pieces.list[lists->pieces.count++] = *piece;
}

/* Takes `name`. */
static void add_own_file(struct lists *lists, const struct sb_store *store, int array,
                         int64_t shard, const struct sb_growing_file *file, char *name)
{
    struct sb_listed_file listed = {array,
                                    shard,
                                    store->run,
                                    sb_world()->rank,
                                    file->state == SB_SEALED,
                                    {{0, file->bytes}, file->crc}};
    if (snprintf(listed.name, sizeof listed.name, "%s", name) >= (int)sizeof listed.name)
        sb_fault("%s: the name %s is too long", store->destination->path, name);
    free(name);
    add_file(lists, &listed);
    for (int64_t i = 0; i < file->pieces.count; i++)
        add_piece(lists, &file->pieces.list[i]);
}

static struct lists list_own(const struct sb_store *store)
{
    struct lists own = {0};
    add_own_file(&own, store, SB_LOG, 0, &store->log, sb_log_name(store->run, sb_world()->rank));
    for (int i = 0; i < store->count; i++) {
        const struct sb_stored_array *array = &store->arrays[i];
        for (int64_t shard = 0; shard < array->grid.shards; shard++) {
            const struct sb_growing_file *file = &array->shards[shard];
            if (file->state == SB_OWNED || file->state == SB_SEALED)
                add_own_file(&own, store, i, shard, file, sb_shard_name(array, shard));
        }
    }
    return own;
}

static struct lists list_earlier(const struct sb_store *store)
{
    struct lists earlier = {0};
    struct sb_inventory *saved = store->destination->record;
    for (int64_t i = 0; saved && i < saved->file_count; i++) {
        if (saved->files[i].run < store->run)
            add_file(&earlier, &saved->files[i]);
    }
    for (int64_t i = 0; saved && i < saved->piece_count; i++) {
        if (sb_listed_pieces(saved)[i].run < store->run)
            add_piece(&earlier, &sb_listed_pieces(saved)[i]);
    }
    return earlier;
}

static int64_t inventory_bytes(int64_t files, int64_t pieces)
{
    return (int64_t)(sizeof(struct sb_inventory) + files * sizeof(struct sb_listed_file) +
                     pieces * sizeof(struct sb_zarr_piece));
}

static void free_lists(struct lists *lists)
{
    free(lists->files);
    free(lists->pieces.list);
}

struct sb_inventory *sb_take_inventory(const struct sb_store *store)
{
    struct lists all = list_earlier(store), own = list_own(store);
    all.files =
        sb_append_all(all.files, &all.file_count, own.files, own.file_count, sizeof *own.files);
    all.pieces.list = sb_append_all(all.pieces.list, &all.pieces.count, own.pieces.list,
                                    own.pieces.count, sizeof *own.pieces.list);
    struct sb_inventory *inventory = sb_allocate(inventory_bytes(all.file_count, all.pieces.count));
    *inventory = (struct sb_inventory){store->run, store->count, all.file_count, all.pieces.count};
    memcpy(inventory->files, all.files, all.file_count * sizeof *all.files);
    memcpy(sb_listed_pieces(inventory), all.pieces.list,
           all.pieces.count * sizeof *all.pieces.list);
    free_lists(&own);
    free_lists(&all);
    return inventory;
}

bool sb_inherit_shards(struct sb_store *store, int array)
{
    const struct sb_inventory *saved = store->destination->record;
    for (int64_t i = 0; saved && i < saved->file_count; i++) {
        const struct sb_listed_file *file = &saved->files[i];
        if (file->array == array)
            store->arrays[array].shards[file->shard].state =
                file->is_sealed ? SB_SEALED_EARLIER : SB_BEGUN_EARLIER;
    }
    return saved && array < saved->arrays;
}

int64_t sb_next_run(const struct sb_destination *destination)
{
    const struct sb_inventory *saved = destination->record;
    return saved ? saved->run + 1 : 0;
}

static void save(struct sb_output *output)
{
    struct sb_store *store = output->state;
    sb_store_gathered(store);
    sb_sync_files(store, true);
    sb_require_written(store);
    struct sb_inventory *inventory = sb_take_inventory(store);
    free(store->destination->record);
    store->destination->record = inventory;
    store->destination->record_bytes =
        inventory_bytes(inventory->file_count, inventory->piece_count);
}

static char *path_of(const struct sb_destination *destination, const struct sb_listed_file *file)
{
    return sb_format("%s/%s", destination->sides[file->array == SB_LOG ? SB_SCRATCH : SB_PARTIAL],
                     file->name);
}

/* The index of a sealed shard is found from its end, so that file may not have grown either. */
bool sb_has_listed_size(const struct sb_destination *destination, const struct sb_listed_file *file)
{
    int64_t bytes = file->stored.bytes.count;
    if (!file->is_sealed && bytes == 0)
        return true;
    char *path = path_of(destination, file);
    int64_t size = sb_fresh_size(path);
    free(path);
    return file->is_sealed ? size == (bytes ? bytes : -1) : size >= bytes;
}

static bool is_sound(const struct sb_destination *destination, const struct sb_listed_file *file)
{
    char *path = path_of(destination, file);
    bool matches = sb_matches_checksum(path, file->stored) && sb_has_listed_size(destination, file);
    free(path);
    return matches;
}

static char *find_damage(const struct sb_destination *destination)
{
    const struct sb_inventory *saved = destination->record;
    int64_t first = sb_world()->rank;
    while (first < saved->file_count && is_sound(destination, &saved->files[first]))
        first += sb_world()->ranks;
    sb_end_checking(destination->sides[SB_PARTIAL]);
    first = sb_least_of_all(first);
    return first < saved->file_count ? path_of(destination, &saved->files[first]) : NULL;
}

const struct sb_saver sb_zarr_saver = {.save = save, .find_damage = find_damage};
