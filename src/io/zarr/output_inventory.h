/* The inventory lists all files and pieces of a store that is being written (see output_store.h). A
 * checkpoint saves the inventory, and the ranks use it to assemble the last shards. */
#ifndef SB_ZARR_OUTPUT_INVENTORY_H
#define SB_ZARR_OUTPUT_INVENTORY_H

#include "src/io/zarr/output_store.h"

enum { SB_LOG = -1, SB_FILE_NAME_BYTES = 160 };

struct sb_listed_file {
    int64_t array, shard; /* For a log, `array` is SB_LOG. */
    int64_t run, rank;
    int64_t is_sealed;
    struct sb_checksum stored;
    char name[SB_FILE_NAME_BYTES];
};

/* An inventory is one block of memory: this head, then the files, and then the pieces. */
struct sb_inventory {
    int64_t run, arrays;
    int64_t file_count, piece_count;
    struct sb_listed_file files[];
};

static inline struct sb_zarr_piece *sb_listed_pieces(struct sb_inventory *inventory)
{
    return (struct sb_zarr_piece *)(inventory->files + inventory->file_count);
}

/* Collective. Lists what all ranks have stored, and what earlier runs have saved. To be freed. */
struct sb_inventory *sb_take_inventory(const struct sb_store *store);

/* Whether the file is there, with all the bytes that are listed. */
bool sb_has_listed_size(const struct sb_destination *destination,
                        const struct sb_listed_file *file);

/* Marks the shards of an array that earlier runs have saved. Returns whether those runs had already
 * added the array. */
bool sb_inherit_shards(struct sb_store *store, int array);

/* Returns the number of this run: 0 for the first, and one more for each time it is resumed. */
int64_t sb_next_run(const struct sb_destination *destination);

extern const struct sb_saver sb_zarr_saver;

#endif
