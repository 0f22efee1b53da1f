/* How the elements of a Zarr array are stored, as its metadata say. */
#ifndef SB_ZARR_LAYOUT_H
#define SB_ZARR_LAYOUT_H

#include "src/io/base/element.h"
#include "src/io/zarr/json.h"

enum sb_zarr_compressor { SB_ZARR_PLAIN, SB_ZARR_GZIP, SB_ZARR_ZLIB, SB_ZARR_ZSTD, SB_ZARR_BLOSC };

/* What has been done to the bytes of a chunk, or of a shard's index. */
struct sb_zarr_codecs {
    bool is_swapped;
    enum sb_zarr_compressor compressor;
    int inner_checksums, outer_checksums; /* Appended before and after compressing. */
};

/* It holds no pointers. All its lengths follow the axes of the array. */
struct sb_zarr_layout {
    struct sb_shape shape;
    enum sb_element element;
    _Alignas(double) char fill[16]; /* One element, in this machine's byte order. */

    int64_t chunk[SB_MAX_AXES];
    int order[SB_MAX_AXES]; /* The axes as they lie within a chunk, the slowest first. */
    struct sb_zarr_codecs codecs;

    /* A file's name has its place in the grid, perhaps after a "c". */
    bool has_prefix;
    char separator;
    bool is_text; /* The last axis runs over the bytes of a text, and has no part in the name. */

    int64_t chunks_per_file[SB_MAX_AXES]; /* All ones, unless the files are shards. */
    bool is_sharded, is_index_first;
    int index_order[SB_MAX_AXES];
    struct sb_zarr_codecs index_codecs;
};

/* From the .zarray of version 2, or the zarr.json of version 3. Refuses what splitbox does not
 * read, under the name `title`. */
struct sb_zarr_layout sb_zarr_parse_layout(const json_t *metadata, int version, const char *title);

/* Refuses a key of version 3 that is not among `known`, unless it says that it may be passed over.
 * That list has a blank on both sides of each key. */
void sb_zarr_check_keys(const json_t *metadata, const char *known, const char *title);

static inline int64_t sb_zarr_chunk_bytes(const struct sb_zarr_layout *layout)
{
    return sb_product(layout->chunk, layout->shape.axes) * sb_elements[layout->element].bytes;
}

/* An index has an offset and a length for each chunk of its shard. This leaves out its checksum. */
static inline int64_t sb_zarr_index_bytes(const struct sb_zarr_layout *layout)
{
    return sb_product(layout->chunks_per_file, layout->shape.axes) * 2 * (int64_t)sizeof(uint64_t);
}

#endif
