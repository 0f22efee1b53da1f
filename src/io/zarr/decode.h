/* Undoes the codecs of a chunk or of a shard's index. Any thread may call these. */
#ifndef SB_ZARR_DECODE_H
#define SB_ZARR_DECODE_H

#include "src/io/zarr/layout.h"

enum { SB_ZARR_CHECKSUM_BYTES = 4 };

/* The state that one thread keeps from chunk to chunk. It starts zeroed. */
struct sb_zarr_decompressor {
    struct ZSTD_DCtx_s *zstd;
};

void sb_zarr_free_decompressor(struct sb_zarr_decompressor *decompressor);

/* Returns the largest size that `bytes` can have once they are encoded. Without a compressor, that
 * is the exact size. */
int64_t sb_zarr_most_stored(const struct sb_zarr_codecs *codecs, int64_t bytes);

/* Decodes `stored` into `bytes` bytes at `to`, which needs room for the inner checksums too. The
 * byte order is not changed. Without a compressor, `to` may equal `stored`. Returns NULL on
 * success, or else words such as "fails its checksum". */
const char *sb_zarr_decode(struct sb_zarr_decompressor *decompressor,
                           const struct sb_zarr_codecs *codecs, const void *stored,
                           int64_t stored_bytes, void *to, int64_t bytes);

#endif
