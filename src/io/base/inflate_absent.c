/* In place of inflate.c, in a build without libdeflate. */
#include <zlib.h>

#include "src/base/error.h"
#include "src/io/base/inflate.h"

bool sb_inflate(const void *stored, int64_t stored_bytes, void *to, int64_t bytes)
{
    uLongf inflated = bytes;
    int status = uncompress(to, &inflated, stored, stored_bytes);
    if (status == Z_MEM_ERROR)
        sb_fault("out of host memory");
    return status == Z_OK && (int64_t)inflated == bytes;
}

bool sb_gunzip(const void *stored, int64_t stored_bytes, void *to, int64_t bytes)
{
    enum { GZIP_HEADER = 16 };
    z_stream stream = {.next_in = (Bytef *)stored,
                       .avail_in = (uInt)stored_bytes,
                       .next_out = to,
                       .avail_out = (uInt)bytes};
    int status = inflateInit2(&stream, MAX_WBITS + GZIP_HEADER);
    if (status == Z_OK)
        status = inflate(&stream, Z_FINISH);
    inflateEnd(&stream);
    if (status == Z_MEM_ERROR)
        sb_fault("out of host memory");
    return status == Z_STREAM_END && (int64_t)stream.total_out == bytes;
}

uint32_t sb_crc32(uint32_t crc, const void *data, int64_t bytes)
{
    return bytes > 0 ? (uint32_t)crc32_z(crc, data, bytes) : crc;
}

const char *sb_libdeflate_version(void)
{
    return NULL;
}
