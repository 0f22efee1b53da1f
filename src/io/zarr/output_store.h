/* A Zarr store while it is written, and the files that a rank appends to.
 *
 * Ranks write any regions that do not overlap, and yet each file has one writer:
 *
 * - A rank gathers the chunks that it is filling (write_chunks.h), and compresses each into a
 *   piece. The piece is a whole chunk, or else a fragment with zeros for what the rank has not had.
 * - A shard is owned by the rank that writes the last element of its anchor chunk. That rank
 *   appends its whole chunks to the shard's final file. If it comes to have all of them, it seals
 *   the shard by appending the index.
 * - Every other piece goes to the rank's log, in the scratch folder.
 * - In the end, each shard that is not sealed gets the rest of its chunks from the logs
 *   (shard_assembly.h).
 *
 * Files only grow, so a checkpoint needs no more than an inventory of their lengths and their
 * pieces (output_inventory.h).
 *
 * Nothing here is collective unless it says so. A failure of the disk is noted in the store, and
 * ends the run in order at the next sb_require_written(). */
#ifndef SB_ZARR_OUTPUT_STORE_H
#define SB_ZARR_OUTPUT_STORE_H

#include <pthread.h>
#include <stdatomic.h>
#include <zstd.h>

#include "src/io/base/writer.h"
#include "src/io/zarr/shard_grid.h"

struct sb_zarr_piece {
    int64_t array, chunk;
    int64_t elements; /* How many elements were written. */
    /* The run and the rank that wrote the piece. The first run is 0, and each resuming adds 1. */
    int64_t run, rank;
    int64_t is_logged;         /* If not, it is in its shard's file. */
    struct sb_checksum stored; /* It has no bytes if all its elements are zero. */
};

struct sb_zarr_pieces {
    struct sb_zarr_piece *list;
    int64_t count;
};

/* The state of a file, as this rank sees it. */
enum sb_file_state {
    SB_NOT_OWNED, /* This rank does not own the file. */
    SB_OWNED,
    SB_SEALED,
    SB_BEGUN_EARLIER, /* An earlier run has saved it, so no rank may claim it. */
    SB_SEALED_EARLIER,
};

/* A shard or a log, to which its owner appends. */
struct sb_growing_file {
    enum sb_file_state state;
    int descriptor; /* 0 while it is closed. */
    bool is_unsynced;
    int64_t bytes;
    uint32_t crc;
    struct sb_zarr_pieces pieces; /* Those of a sealed shard are forgotten. */
};

struct sb_stored_array {
    char *name;
    struct sb_shard_grid grid;
    struct sb_growing_file *shards;
};

/* The zstd contexts and the buffers of one thread. */
struct sb_coder {
    ZSTD_CCtx *compressor;
    ZSTD_DCtx *decompressor;
    int64_t room; /* The largest chunk that the buffers can take. */
    char *chunk, *spare, *packed;
};

struct sb_store {
    struct sb_destination *destination;
    int scratch; /* The descriptor of the scratch folder. */
    int64_t run;
    struct sb_stored_array *arrays;
    int count;
    struct sb_growing_file log;
    struct json_t *nodes; /* The metadata: see output_metadata.h. */

    struct sb_coder *coders;
    int coder_count;
    struct sb_gathering *gathering;

    pthread_mutex_t mutex; /* It guards the files. */
    int open_shards;
    _Atomic(char *) failure;
};

/* The memory of a coder: its three buffers and the tables of zstd. */
#define SB_CODER_BYTES (3 * SB_LARGEST_CHUNK + 5 * SB_MIB / 4)

/* Runs `count` tasks on up to `threads` threads, each with a coder that has room for `chunk_bytes`.
 * The tasks that are left after a failure do not run. */
void sb_run_coders(struct sb_store *store, int64_t count, int64_t threads, int64_t chunk_bytes,
                   void (*task)(void *context, struct sb_coder *coder, int64_t index),
                   void *context);

/* Returns `succeeded`. If that is false, it notes errno as the store's failure. Any thread may call
 * this. */
bool sb_check_write(struct sb_store *store, bool succeeded);

/* Notes a failure and returns false if another job has taken the store over. That can happen where
 * locks do not hold between nodes. Call this before opening or removing a file. */
bool sb_owns_store(struct sb_store *store);

/* Collective. Gives up if any rank has noted a failure. */
void sb_require_written(struct sb_store *store);

/* These return the name of a shard within the partial folder, and of a log within the scratch
 * folder. The names are to be freed. */
char *sb_shard_name(const struct sb_stored_array *array, int64_t shard);
char *sb_log_name(int64_t run, int64_t rank);

/* Compresses a padded chunk of which `elements` were written, and stores it as a piece. Any thread
 * may call this and the next three. */
void sb_store_chunk(struct sb_store *store, struct sb_coder *coder, int array, int64_t chunk,
                    const void *data, int64_t elements);

/* Stores the compressed bytes of a piece, whose checksum has been set. */
void sb_store_piece(struct sb_store *store, struct sb_zarr_piece piece, const void *packed);

/* Reads bytes of a file in the partial or the scratch folder, or notes a failure. */
bool sb_read_stored(struct sb_store *store, int folder, const char *name, struct sb_range bytes,
                    void *to);

/* Decompresses a chunk from the coder's `packed`, or notes a failure. */
bool sb_unpack_chunk(struct sb_store *store, struct sb_coder *coder, int64_t packed_bytes, void *to,
                     int64_t chunk_bytes);

/* Appends the index of an owned shard. Its chunks without a piece are absent. */
void sb_seal_shard(struct sb_store *store, int array, int64_t shard);

/* Seals an owned shard if it has all its chunks. No thread may be storing meanwhile. */
void sb_seal_if_full(struct sb_store *store, int array, int64_t shard);

/* Notes a failure if a shard that this rank has sealed is missing, or has changed its size. */
void sb_check_own_shards(struct sb_store *store, int array);

/* Returns where a chunk lies in a sealed shard, whichever rank wrote it. A chunk of zeros has no
 * bytes. `shard_bytes` is the size with which the shard was sealed, and is 0 for a shard of zeros,
 * which has no file. If the file is missing or has another size, the call notes a failure. */
struct sb_range sb_locate_chunk(struct sb_store *store, int array, int64_t chunk,
                                int64_t shard_bytes);

/* Closes this rank's log, so that other nodes can read all of it. */
void sb_close_log(struct sb_store *store);

/* Gets this rank's shards onto the disk, and closes them. With `syncs_log`, the log is synced too,
 * so that it outlasts a crash. */
void sb_sync_files(struct sb_store *store, bool syncs_log);

/* Closes and frees the files and the coders. */
void sb_release_files(struct sb_store *store);

#endif
