#include "src/io/base/inflate.h"

#include <libdeflate.h>

#include "src/base/error.h"

static bool inflate_as(bool is_gzip, const void *stored, int64_t stored_bytes, void *to,
                       int64_t bytes)
{
    struct libdeflate_decompressor *decompressor = libdeflate_alloc_decompressor();
    if (!decompressor)
        sb_fault("out of host memory");
    enum libdeflate_result result =
        (is_gzip ? libdeflate_gzip_decompress
                 : libdeflate_zlib_decompress)(decompressor, stored, stored_bytes, to, bytes, NULL);
    libdeflate_free_decompressor(decompressor);
    return result == LIBDEFLATE_SUCCESS;
}

bool sb_inflate(const void *stored, int64_t stored_bytes, void *to, int64_t bytes)
{
    return inflate_as(false, stored, stored_bytes, to, bytes);
}

bool sb_gunzip(const void *stored, int64_t stored_bytes, void *to, int64_t bytes)
{
    return inflate_as(true, stored, stored_bytes, to, bytes);
}

uint32_t sb_crc32(uint32_t crc, const void *data, int64_t bytes)
{
    return bytes > 0 ? libdeflate_crc32(crc, data, bytes) : crc;
}

const char *sb_libdeflate_version(void)
{
    return LIBDEFLATE_VERSION_STRING;
}
