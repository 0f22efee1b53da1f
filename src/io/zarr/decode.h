/* Undoes the codecs of a chunk or of a shard's index. Any thread may call these. */
#ifndef SB_ZARR_DECODE_H
#define SB_ZARR_DECODE_H

#include "src/io/zarr/layout.h"

enum { SB_ZARR_CHECKSUM_BYTES = 4 };

/* What one thread keeps between chunks. It starts zeroed. */
struct sb_zarr_decompressor {
    struct ZSTD_DCtx_s *zstd;
};

void sb_zarr_free_decompressor(struct sb_zarr_decompressor *decompressor);

/* The most that `bytes` can take in a file, which is the exact size if nothing compresses them. */
int64_t sb_zarr_most_stored(const struct sb_zarr_codecs *codecs, int64_t bytes);

/* Puts `bytes` at `to`, which needs room for the inner checksums too. They keep their stored byte
 * order. Without a compressor, `to` may be `stored`. Returns NULL, or what is wrong, as in "fails
 * its checksum". */
const char *sb_zarr_decode(struct sb_zarr_decompressor *decompressor,
                           const struct sb_zarr_codecs *codecs, const void *stored,
                           int64_t stored_bytes, void *to, int64_t bytes);

#endif
