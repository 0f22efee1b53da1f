/* How the elements of a Zarr array are stored, as its metadata say. */
#ifndef SB_ZARR_LAYOUT_H
#define SB_ZARR_LAYOUT_H

#include "src/io/base/element.h"
#include "src/io/zarr/json.h"

enum sb_zarr_compressor { SB_ZARR_PLAIN, SB_ZARR_GZIP, SB_ZARR_ZLIB, SB_ZARR_ZSTD, SB_ZARR_BLOSC };

/* How the bytes of a chunk, or of a shard's index, have been encoded. */
struct sb_zarr_codecs {
    bool is_swapped;
    enum sb_zarr_compressor compressor;
    /* How many checksums were appended before compressing, and how many afterwards. */
    int inner_checksums, outer_checksums;
};

/* The layout has no pointers, so that it can be stored in an index. Its lengths are in the order of
 * the array's axes. */
struct sb_zarr_layout {
    struct sb_shape shape;
    enum sb_element element;
    _Alignas(double) char fill[16]; /* One element, in this machine's byte order. */

    int64_t chunk[SB_MAX_AXES];
    int order[SB_MAX_AXES]; /* The axes as they lie within a chunk, the slowest first. */
    struct sb_zarr_codecs codecs;

    /* A file is named by its indices in the grid, with `separator` between them. With `has_prefix`,
     * the name starts with "c", as in "c/3/0". */
    bool has_prefix;
    char separator;
    /* The array holds texts. Its last axis runs over the bytes of a text, and has no index in the
     * names of the files. */
    bool is_text;

    int64_t chunks_per_file[SB_MAX_AXES]; /* All ones, unless the files are shards. */
    bool is_sharded, is_index_first;
    int index_order[SB_MAX_AXES];
    struct sb_zarr_codecs index_codecs;
};

/* Parses the .zarray of version 2, or the zarr.json of version 3. Refuses an array that splitbox
 * cannot read. Messages call the array `title`. */
struct sb_zarr_layout sb_zarr_parse_layout(const json_t *metadata, int version, const char *title);

/* Refuses metadata of version 3 with a key that is not in `known`, unless the key is marked as safe
 * to ignore. `known` has a blank on both sides of each key. */
void sb_zarr_check_keys(const json_t *metadata, const char *known, const char *title);

static inline int64_t sb_zarr_chunk_bytes(const struct sb_zarr_layout *layout)
{
    return sb_product(layout->chunk, layout->shape.axes) * sb_elements[layout->element].bytes;
}

/* Returns the size of a shard's index, without its checksum. The index has an offset and a length
 * for each chunk. */
static inline int64_t sb_zarr_index_bytes(const struct sb_zarr_layout *layout)
{
    return sb_product(layout->chunks_per_file, layout->shape.axes) * 2 * (int64_t)sizeof(uint64_t);
}

#endif
