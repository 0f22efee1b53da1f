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

/* Returns the most host memory that the cached indexes of shards can take. */
int64_t sb_zarr_indexes_bytes(const struct sb_zarr_layout *layout);

/* Refuses a folder whose chunks are not named as the layout says. All its chunks would otherwise
 * seem absent, and be read as the fill value. */
void sb_zarr_check_names(const struct sb_zarr_layout *layout, const char *folder);

/* The buffers of one decoding thread. A decoder starts zeroed. */
struct sb_zarr_decoder {
    struct sb_zarr_decompressor decompressor;
    char *stored, *decoded;
    struct sb_raw_file file; /* The file that was last read. It is open if it has a path. */
    int64_t file_number;
};

/* Returns the most host memory that a decoder can take. */
int64_t sb_zarr_decoder_bytes(const struct sb_zarr_layout *layout);

void sb_zarr_free_decoder(struct sb_zarr_decoder *decoder);

/* Returns the chunk at `place` in the grid of chunks, in this machine's byte order, or NULL if the
 * chunk is absent. The chunk is decoded into `room` if that is not NULL and the codecs allow it.
 * Otherwise the result belongs to the decoder. */
const char *sb_zarr_load_chunk(struct sb_zarr_chunks *chunks, struct sb_zarr_decoder *decoder,
                               const int64_t *place, char *room);

#endif
