#include "src/io/zarr/decode.h"

#include <blosc.h>
#include <endian.h>
#include <zstd.h>
#include <zstd_errors.h>

#include "src/base/error.h"
#include "src/io/base/inflate.h"
#include "src/io/zarr/crc32c.h"
#include "src/io/zarr/format.h"

static const char WRONG_SIZE[] = "does not have the size of a chunk";
static const char UNSOUND[] = "cannot be decompressed";
static const char UNSOUND_OR_WRONG_SIZE[] = "cannot be decompressed to the size of a chunk";
static const char WRONG_CHECKSUM[] = "fails its checksum";

struct sb_text sb_zarr_version(void)
{
    struct sb_text text = {""};
    sb_append(&text, "libzstd %s, c-blosc %s", ZSTD_versionString(), blosc_get_version_string());
    return text;
}

void sb_zarr_free_decompressor(struct sb_zarr_decompressor *decompressor)
{
    ZSTD_freeDCtx(decompressor->zstd);
}

int64_t sb_zarr_most_stored(const struct sb_zarr_codecs *codecs, int64_t bytes)
{
    int64_t checksums = codecs->inner_checksums + codecs->outer_checksums;
    int64_t growth = codecs->compressor == SB_ZARR_PLAIN ? 0 : bytes / 4 + 4 * SB_KIB;
    return bytes + checksums * SB_ZARR_CHECKSUM_BYTES + growth;
}

/* Checks the last `count` checksums, and leaves them out of `*bytes`. */
static bool strip_checksums(const char *data, int64_t *bytes, int count)
{
    for (int i = 0; i < count; i++) {
        uint32_t stored = 0;
        *bytes -= SB_ZARR_CHECKSUM_BYTES;
        if (*bytes < 0)
            return false;
        memcpy(&stored, data + *bytes, sizeof stored);
        if (le32toh(stored) != sb_crc32c(data, *bytes))
            return false;
    }
    return true;
}

static const char *undo_zstd(struct sb_zarr_decompressor *decompressor, const void *stored,
                             int64_t stored_bytes, void *to, int64_t bytes)
{
    if (!decompressor->zstd)
        decompressor->zstd = ZSTD_createDCtx();
    if (!decompressor->zstd)
        sb_fault("out of host memory");
    size_t result = ZSTD_decompressDCtx(decompressor->zstd, to, bytes, stored, stored_bytes);
    switch (ZSTD_getErrorCode(result)) {
    case ZSTD_error_no_error:
        return result == (size_t)bytes ? NULL : WRONG_SIZE;
    case ZSTD_error_dstSize_tooSmall:
        return WRONG_SIZE;
    case ZSTD_error_checksum_wrong:
        return WRONG_CHECKSUM;
    default:
        return UNSOUND;
    }
}

static const char *undo_blosc(const void *stored, int64_t stored_bytes, void *to, int64_t bytes)
{
    size_t promised = 0;
    if (blosc_cbuffer_validate(stored, stored_bytes, &promised) != 0)
        return UNSOUND;
    if (promised != (size_t)bytes)
        return WRONG_SIZE;
    return blosc_decompress_ctx(stored, to, bytes, 1) == bytes ? NULL : UNSOUND;
}

static const char *decompress(struct sb_zarr_decompressor *decompressor,
                              enum sb_zarr_compressor compressor, const void *stored,
                              int64_t stored_bytes, void *to, int64_t bytes)
{
    switch (compressor) {
    case SB_ZARR_GZIP:
        return sb_gunzip(stored, stored_bytes, to, bytes) ? NULL : UNSOUND_OR_WRONG_SIZE;
    case SB_ZARR_ZLIB:
        return sb_inflate(stored, stored_bytes, to, bytes) ? NULL : UNSOUND_OR_WRONG_SIZE;
    case SB_ZARR_ZSTD:
        return undo_zstd(decompressor, stored, stored_bytes, to, bytes);
    case SB_ZARR_BLOSC:
        return undo_blosc(stored, stored_bytes, to, bytes);
    default:
        if (stored_bytes == bytes && to != stored)
            memcpy(to, stored, bytes);
        return stored_bytes == bytes ? NULL : WRONG_SIZE;
    }
}

const char *sb_zarr_decode(struct sb_zarr_decompressor *decompressor,
                           const struct sb_zarr_codecs *codecs, const void *stored,
                           int64_t stored_bytes, void *to, int64_t bytes)
{
    if (!strip_checksums(stored, &stored_bytes, codecs->outer_checksums))
        return WRONG_CHECKSUM;
    bytes += (int64_t)codecs->inner_checksums * SB_ZARR_CHECKSUM_BYTES;
    const char *trouble =
        decompress(decompressor, codecs->compressor, stored, stored_bytes, to, bytes);
    if (trouble)
        return trouble;
    return strip_checksums(to, &bytes, codecs->inner_checksums) ? NULL : WRONG_CHECKSUM;
}
