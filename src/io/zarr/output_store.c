#include "src/io/zarr/output_store.h"

#include <endian.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <zlib.h>

#include "src/base/allocation.h"
#include "src/base/error.h"
#include "src/base/tasks.h"
#include "src/base/world.h"
#include "src/io/base/inflate.h"
#include "src/io/base/store.h"
#include "src/io/zarr/crc32c.h"
#include "src/io/zarr/output_metadata.h"

enum { MOST_OPEN_SHARDS = 64 };

/* A shard's index has an offset and a length for each place, and then a checksum. */
enum { ENTRY_BYTES = 16, INDEX_CRC_BYTES = 4 };

struct team {
    struct sb_store *store;
    int64_t count, chunk_bytes;
    void (*task)(void *context, struct sb_coder *coder, int64_t index);
    void *context;
    _Atomic int64_t next;
};

static void make_room(struct sb_coder *coder, int64_t chunk_bytes)
{
    if (!coder->compressor) {
        coder->compressor = ZSTD_createCCtx();
        coder->decompressor = ZSTD_createDCtx();
        if (!coder->compressor || !coder->decompressor)
            sb_fault("zstd is out of host memory");
        ZSTD_CCtx_setParameter(coder->compressor, ZSTD_c_compressionLevel, SB_ZSTD_LEVEL);
        ZSTD_CCtx_setParameter(coder->compressor, ZSTD_c_checksumFlag, true);
    }
    if (coder->room >= chunk_bytes)
        return;
    coder->room = chunk_bytes;
    coder->chunk = sb_reallocate(coder->chunk, chunk_bytes);
    coder->spare = sb_reallocate(coder->spare, chunk_bytes);
    coder->packed = sb_reallocate(coder->packed, (int64_t)ZSTD_compressBound(chunk_bytes));
}

static void run_member(void *context, int64_t member)
{
    struct team *team = context;
    struct sb_coder *coder = &team->store->coders[member];
    make_room(coder, team->chunk_bytes);
    for (int64_t index; (index = team->next++) < team->count && !team->store->failure;)
        team->task(team->context, coder, index);
}

static void close_file(struct sb_store *store, struct sb_growing_file *file)
{
    if (!file->descriptor)
        return;
    sb_check_write(store, close(file->descriptor) == 0);
    file->descriptor = 0;
    store->open_shards -= file != &store->log;
}

static void close_shards(struct sb_store *store)
{
    for (int i = 0; i < store->count; i++) {
        for (int64_t shard = 0; shard < store->arrays[i].grid.shards; shard++)
            close_file(store, &store->arrays[i].shards[shard]);
    }
}

void sb_run_coders(struct sb_store *store, int64_t count, int64_t threads, int64_t chunk_bytes,
                   void (*task)(void *context, struct sb_coder *coder, int64_t index),
                   void *context)
{
    struct team team = {store, count, chunk_bytes, task, context};
    sb_run_tasks(sb_min(count, sb_clamp(threads, 1, store->coder_count)), run_member, &team);
    if (store->open_shards > MOST_OPEN_SHARDS)
        close_shards(store);
}

/* The first failure stays. */
static void note_failure(struct sb_store *store, const char *cause)
{
    char *none = NULL, *failure = sb_format("%s", cause);
    if (!atomic_compare_exchange_strong(&store->failure, &none, failure))
        free(failure);
}

bool sb_check_write(struct sb_store *store, bool succeeded)
{
    if (!succeeded)
        note_failure(store,
                     errno ? strerror(errno) : "one of its files has been damaged or removed");
    return succeeded;
}

bool sb_owns_store(struct sb_store *store)
{
    bool owns = !sb_is_taken_over(store->destination);
    if (!owns)
        note_failure(store, "it has been taken over by another job");
    return owns;
}

void sb_require_written(struct sb_store *store)
{
    if (store->failure)
        sb_give_up("%s: writing failed (%s)", store->destination->path, store->failure);
    sb_agree();
}

char *sb_shard_name(const struct sb_stored_array *array, int64_t shard)
{
    char *key = sb_shard_key(&array->grid, shard), *name = sb_format("%s/%s", array->name, key);
    free(key);
    return name;
}

char *sb_log_name(int64_t run, int64_t rank)
{
    return sb_format("log-%" PRId64 "-%" PRId64, run, rank);
}

/* Only a resumed run can find a file that no checkpoint knows. */
static bool remove_stale(struct sb_store *store, int folder, const char *name)
{
    return store->run == 0 ||
           sb_check_write(store, unlinkat(folder, name, 0) == 0 || errno == ENOENT);
}

/* Takes `name`. What a killed run has written beyond the file's known length is cut off. A
 * file that starts afresh is a new one, because a job that has been taken over may have the old one
 * open. */
static bool open_file(struct sb_store *store, struct sb_growing_file *file, int folder, char *name)
{
    bool may_open = sb_owns_store(store) && (file->bytes > 0 || remove_stale(store, folder, name));
    int flags = O_WRONLY | O_CLOEXEC | O_NOFOLLOW | (file->bytes > 0 ? 0 : O_CREAT);
    int descriptor = may_open ? openat(folder, name, flags, 0666) : -1;
    free(name);
    if (!sb_check_write(store, descriptor >= 0))
        return false;
    file->descriptor = descriptor;
    store->open_shards += file != &store->log;
    errno = 0;
    int64_t size = lseek(descriptor, 0, SEEK_END);
    return sb_check_write(store, size == file->bytes || (size > file->bytes &&
                                                         ftruncate(descriptor, file->bytes) == 0));
}

static bool open_shard(struct sb_store *store, const struct sb_stored_array *array, int64_t shard)
{
    struct sb_growing_file *file = &array->shards[shard];
    return file->descriptor ||
           open_file(store, file, store->destination->descriptor, sb_shard_name(array, shard));
}

static bool open_log(struct sb_store *store)
{
    return store->log.descriptor ||
           open_file(store, &store->log, store->scratch, sb_log_name(store->run, sb_world()->rank));
}

/* Gives the bytes their place at the end of the file. */
static void extend(struct sb_growing_file *file, struct sb_checksum *stored)
{
    stored->bytes.first = file->bytes;
    file->bytes += stored->bytes.count;
    file->crc = (uint32_t)crc32_combine(file->crc, stored->crc, stored->bytes.count);
    file->is_unsynced |= stored->bytes.count > 0;
}

static void write_bytes(struct sb_store *store, int descriptor, struct sb_range bytes,
                        const char *data)
{
    for (int64_t done = 0; done < bytes.count;) {
        ssize_t written = pwrite(descriptor, data + done, bytes.count - done, bytes.first + done);
        if (!sb_check_write(store, written > 0 || errno == EINTR))
            return;
        done += sb_max(written, 0);
    }
}

/* Has the disk start on each stretch of a file that `bytes` completes. This is only advice. */
static void start_write_back(int descriptor, struct sb_range bytes)
{
    const int64_t stretch = 8 * SB_MIB, end = (bytes.first + bytes.count) / stretch * stretch;
    if (end > bytes.first)
        sync_file_range(descriptor, 0, end, SYNC_FILE_RANGE_WRITE);
}

void sb_store_piece(struct sb_store *store, struct sb_zarr_piece piece, const void *packed)
{
    const struct sb_stored_array *array = &store->arrays[piece.array];
    struct sb_subarray region = sb_chunk_region(&array->grid, piece.chunk);
    int64_t shard = piece.chunk / array->grid.places;
    piece.run = store->run;
    piece.rank = sb_world()->rank;
    piece.is_logged =
        array->shards[shard].state != SB_OWNED || piece.elements != sb_subarray_size(&region);
    struct sb_growing_file *file = piece.is_logged ? &store->log : &array->shards[shard];

    pthread_mutex_lock(&store->mutex);
    bool writes = piece.stored.bytes.count > 0 &&
                  (piece.is_logged ? open_log(store) : open_shard(store, array, shard));
    extend(file, &piece.stored);
    file->pieces.list = sb_grow(file->pieces.list, file->pieces.count, sizeof piece);
    file->pieces.list[file->pieces.count++] = piece;
    pthread_mutex_unlock(&store->mutex);
    if (writes)
        write_bytes(store, file->descriptor, piece.stored.bytes, packed);
    if (writes && !piece.is_logged)
        start_write_back(file->descriptor, piece.stored.bytes);
}

void sb_store_chunk(struct sb_store *store, struct sb_coder *coder, int array, int64_t chunk,
                    const void *data, int64_t elements)
{
    int64_t bytes = store->arrays[array].grid.chunk_bytes;
    const char *first = data;
    struct sb_zarr_piece piece = {array, chunk, elements};
    if (*first || memcmp(first, first + 1, bytes - 1) != 0) {
        size_t packed = ZSTD_compress2(coder->compressor, coder->packed, ZSTD_compressBound(bytes),
                                       data, bytes);
        if (ZSTD_isError(packed))
            sb_fault("%s: zstd has failed: %s", store->destination->path,
                     ZSTD_getErrorName(packed));
        piece.stored =
            (struct sb_checksum){{0, (int64_t)packed}, sb_crc32(0, coder->packed, (int64_t)packed)};
    }
    sb_store_piece(store, piece, coder->packed);
}

static bool read_bytes(struct sb_store *store, int descriptor, struct sb_range bytes, char *to)
{
    for (int64_t done = 0; done < bytes.count;) {
        errno = 0;
        ssize_t found = pread(descriptor, to + done, bytes.count - done, bytes.first + done);
        if (!sb_check_write(store, found > 0 || errno == EINTR))
            return false;
        done += sb_max(found, 0);
    }
    return true;
}

/* Opening the file anew gets past the cache of NFS. */
bool sb_read_stored(struct sb_store *store, int folder, const char *name, struct sb_range bytes,
                    void *to)
{
    int descriptor = openat(folder, name, O_RDONLY | O_CLOEXEC);
    if (!sb_check_write(store, descriptor >= 0))
        return false;
    bool is_read = read_bytes(store, descriptor, bytes, to);
    close(descriptor);
    return is_read;
}

bool sb_unpack_chunk(struct sb_store *store, struct sb_coder *coder, int64_t packed_bytes, void *to,
                     int64_t chunk_bytes)
{
    size_t found =
        ZSTD_decompressDCtx(coder->decompressor, to, chunk_bytes, coder->packed, packed_bytes);
    errno = 0;
    return sb_check_write(store, found == (size_t)chunk_bytes);
}

static int64_t index_bytes(const struct sb_shard_grid *grid)
{
    return sb_is_sharded(grid) ? grid->places * ENTRY_BYTES + INDEX_CRC_BYTES : 0;
}

static void append_index(struct sb_store *store, const struct sb_shard_grid *grid,
                         struct sb_growing_file *file)
{
    int64_t bytes = index_bytes(grid);
    uint64_t(*entries)[2] = sb_allocate(bytes);
    memset(entries, 0xff, bytes);
    for (int64_t i = 0; i < file->pieces.count; i++) {
        const struct sb_zarr_piece *piece = &file->pieces.list[i];
        if (piece->stored.bytes.count == 0)
            continue;
        entries[piece->chunk % grid->places][0] = htole64(piece->stored.bytes.first);
        entries[piece->chunk % grid->places][1] = htole64(piece->stored.bytes.count);
    }
    uint32_t crc = htole32(sb_crc32c(entries, bytes - INDEX_CRC_BYTES));
    memcpy(entries + grid->places, &crc, sizeof crc);
    struct sb_checksum index = {{0, bytes}, sb_crc32(0, entries, bytes)};
    extend(file, &index);
    write_bytes(store, file->descriptor, index.bytes, (const char *)entries);
    free(entries);
}

void sb_seal_shard(struct sb_store *store, int array, int64_t shard)
{
    const struct sb_stored_array *stored = &store->arrays[array];
    struct sb_growing_file *file = &stored->shards[shard];
    if (file->bytes > 0 && open_shard(store, stored, shard)) {
        if (sb_is_sharded(&stored->grid))
            append_index(store, &stored->grid, file);
        sync_file_range(file->descriptor, 0, 0, SYNC_FILE_RANGE_WRITE);
    } else if (file->bytes == 0 && sb_owns_store(store)) {
        /* A shard of zeros has no file, but a killed run may have begun one. */
        char *name = sb_shard_name(stored, shard);
        remove_stale(store, store->destination->descriptor, name);
        free(name);
    }
    close_file(store, file);
    free(file->pieces.list);
    file->pieces = (struct sb_zarr_pieces){0};
    file->state = SB_SEALED;
}

void sb_seal_if_full(struct sb_store *store, int array, int64_t shard)
{
    const struct sb_stored_array *stored = &store->arrays[array];
    const struct sb_growing_file *file = &stored->shards[shard];
    if (file->state == SB_OWNED && file->pieces.count == sb_chunks_in_shard(&stored->grid, shard))
        sb_seal_shard(store, array, shard);
}

/* Opens a sealed shard for reading, or notes a failure and returns -1 unless it has `bytes`. */
static int open_sealed(struct sb_store *store, int array, int64_t shard, int64_t bytes)
{
    char *name = sb_shard_name(&store->arrays[array], shard);
    int descriptor = openat(store->destination->descriptor, name, O_RDONLY | O_CLOEXEC);
    errno = descriptor >= 0 || errno == ENOENT ? 0 : errno;
    free(name);
    if (sb_check_write(store, descriptor >= 0 && lseek(descriptor, 0, SEEK_END) == bytes))
        return descriptor;
    if (descriptor >= 0)
        close(descriptor);
    return -1;
}

void sb_check_own_shards(struct sb_store *store, int array)
{
    for (int64_t shard = 0; shard < store->arrays[array].grid.shards; shard++) {
        int64_t bytes = store->arrays[array].shards[shard].bytes;
        int descriptor = bytes > 0 ? open_sealed(store, array, shard, bytes) : -1;
        if (descriptor >= 0)
            close(descriptor);
    }
}

struct sb_range sb_locate_chunk(struct sb_store *store, int array, int64_t chunk,
                                int64_t shard_bytes)
{
    const struct sb_shard_grid *grid = &store->arrays[array].grid;
    int descriptor =
        shard_bytes > 0 ? open_sealed(store, array, chunk / grid->places, shard_bytes) : -1;
    if (descriptor < 0)
        return (struct sb_range){0};
    int64_t end = shard_bytes - index_bytes(grid);
    uint64_t entry[2] = {0, htole64(end)};
    struct sb_range place = {end + chunk % grid->places * ENTRY_BYTES, ENTRY_BYTES};
    bool is_found = !sb_is_sharded(grid) || read_bytes(store, descriptor, place, (char *)entry);
    close(descriptor);
    uint64_t first = le64toh(entry[0]), count = le64toh(entry[1]);
    errno = 0;
    if (!is_found || count == UINT64_MAX ||
        !sb_check_write(store, count <= ZSTD_compressBound(grid->chunk_bytes)))
        return (struct sb_range){0};
    return (struct sb_range){(int64_t)first, (int64_t)count};
}

/* Takes `name`. */
static void sync_file(struct sb_store *store, struct sb_growing_file *file, int folder, char *name)
{
    int descriptor = openat(folder, name, O_WRONLY | O_CLOEXEC | O_NOFOLLOW);
    if (sb_check_write(store, descriptor >= 0)) {
        sb_check_write(store, fsync(descriptor) == 0);
        close(descriptor);
    }
    file->is_unsynced = false;
    free(name);
}

struct unsynced {
    struct sb_store *store;
    const struct sb_stored_array *array;
    int64_t *shards, count;
};

static void sync_shard(void *context, int64_t index)
{
    const struct unsynced *unsynced = context;
    int64_t shard = unsynced->shards[index];
    sync_file(unsynced->store, &unsynced->array->shards[shard],
              unsynced->store->destination->descriptor, sb_shard_name(unsynced->array, shard));
}

void sb_close_log(struct sb_store *store)
{
    close_file(store, &store->log);
}

void sb_sync_files(struct sb_store *store, bool syncs_log)
{
    close_shards(store);
    sb_close_log(store);
    for (int i = 0; i < store->count; i++) {
        struct unsynced unsynced = {store, &store->arrays[i]};
        for (int64_t shard = 0; shard < unsynced.array->grid.shards; shard++) {
            if (!unsynced.array->shards[shard].is_unsynced)
                continue;
            unsynced.shards = sb_grow(unsynced.shards, unsynced.count, sizeof shard);
            unsynced.shards[unsynced.count++] = shard;
        }
        /* Syncs that wait together share the commits of the file system's journal. */
        sb_run_tasks(unsynced.count, sync_shard, &unsynced);
        if (unsynced.count > 0)
            sb_check_write(store,
                           sb_sync_folder(store->destination->descriptor, unsynced.array->name));
        free(unsynced.shards);
    }
    if (syncs_log && store->log.is_unsynced) {
        sync_file(store, &store->log, store->scratch, sb_log_name(store->run, sb_world()->rank));
        sb_check_write(store, sb_sync_folder(store->scratch, "."));
    }
}

void sb_release_files(struct sb_store *store)
{
    close_shards(store);
    close_file(store, &store->log);
    free(store->log.pieces.list);
    for (int i = 0; i < store->count; i++) {
        for (int64_t shard = 0; shard < store->arrays[i].grid.shards; shard++)
            free(store->arrays[i].shards[shard].pieces.list);
        free(store->arrays[i].shards);
        free(store->arrays[i].name);
    }
    free(store->arrays);
    for (struct sb_coder *coder = store->coders; coder < store->coders + store->coder_count;
         coder++) {
        ZSTD_freeCCtx(coder->compressor);
        ZSTD_freeDCtx(coder->decompressor);
        free(coder->chunk);
        free(coder->spare);
        free(coder->packed);
    }
    free(store->coders);
}
