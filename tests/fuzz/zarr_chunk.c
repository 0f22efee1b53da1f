/* The first byte chooses the codecs of an array of 4 x 4 uint16, and the rest is its only file. */
#include <stdlib.h>

#include "src/base/allocation.h"
#include "src/io/zarr/format.h"
#include "tests/fuzz/fuzz.h"
#include "tests/fuzz/store.h"

#define BYTES "{\"name\": \"bytes\", \"configuration\": {\"endian\": \"little\"}}"
#define SHARDS(codecs, index, place)                                                               \
    "{\"name\": \"sharding_indexed\", \"configuration\": {\"chunk_shape\": [2, 4], \"codecs\": "   \
    "[" codecs "], \"index_codecs\": [" index "], \"index_location\": \"" place "\"}}"

static const char *const CODECS[] = {
    BYTES ", \"crc32c\"",
    BYTES ", \"gzip\"",
    BYTES ", \"numcodecs.zlib\"",
    BYTES ", \"crc32c\", \"zstd\"",
    BYTES ", \"blosc\"",
    SHARDS(BYTES, BYTES, "start"),
    SHARDS(BYTES ", \"zstd\"", BYTES, "end"),
    SHARDS(BYTES ", \"blosc\"", BYTES ", \"crc32c\"", "end"),
};

void fuzz(const struct fuzz_input *input)
{
    if (input->bytes == 0)
        return;
    char *metadata = sb_format(
        "{\"zarr_format\": 3, \"node_type\": \"array\", \"shape\": [4, 4], \"fill_value\": 0,"
        "\"data_type\": \"uint16\", \"chunk_key_encoding\": \"v2\", \"codecs\": [%s],"
        "\"chunk_grid\": {\"name\": \"regular\", \"configuration\": {\"chunk_shape\": [4, 4]}}}",
        CODECS[(uint8_t)input->text[0] % SB_LENGTH(CODECS)]);
    put_in_store("zarr.json", metadata, (int64_t)strlen(metadata));
    free(metadata);
    put_in_store("0.0", input->text + 1, input->bytes - 1);
    fuzz_format(&sb_zarr_format, &(struct fuzz_input){.path = store_path()}, SB_NO_CHANNEL);
}
