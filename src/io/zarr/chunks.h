/* Finds the chunks of an array in its files, and decodes them one by one. Any call may refuse. */
#ifndef SB_ZARR_CHUNKS_H
#define SB_ZARR_CHUNKS_H

#include "src/io/base/raw.h"
#include "src/io/zarr/decode.h"

/* What all threads share: the array's folder, and the indexes of the shards that were last used. */
struct sb_zarr_chunks;

/* The layout and the folder's name must outlast the result. */
struct sb_zarr_chunks *sb_zarr_open_chunks(const struct sb_zarr_layout *layout, const char *folder);
void sb_zarr_close_chunks(struct sb_zarr_chunks *chunks);

/* The host memory that those indexes may take. */
int64_t sb_zarr_indexes_bytes(const struct sb_zarr_layout *layout);

/* Refuses a folder whose chunks are not named as the layout says, for all would seem absent. */
void sb_zarr_check_names(const struct sb_zarr_layout *layout, const char *folder);

/* What one thread holds. It starts zeroed. */
struct sb_zarr_decoder {
    struct sb_zarr_decompressor decompressor;
    char *stored, *decoded;
    struct sb_raw_file file; /* The last one used, if it has a path. */
    int64_t file_number;
};

/* The host memory that a decoder may take. */
int64_t sb_zarr_decoder_bytes(const struct sb_zarr_layout *layout);

void sb_zarr_free_decoder(struct sb_zarr_decoder *decoder);

/* Returns the chunk at `place` in the grid of chunks, in this machine's byte order, or NULL if it
 * is absent. The result is `room`, if that is given and suits; else it belongs to the decoder. */
const char *sb_zarr_load_chunk(struct sb_zarr_chunks *chunks, struct sb_zarr_decoder *decoder,
                               const int64_t *place, char *room);

#endif
