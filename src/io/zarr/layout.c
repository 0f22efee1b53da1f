#include "src/io/zarr/layout.h"

#include <stdlib.h>

#include "src/base/allocation.h"
#include "src/base/error.h"
#include "src/io/zarr/fill.h"
#include "src/io/zarr/types.h"

#define LARGEST_CHUNK (2 * SB_GIB)
#define LARGEST_INDEX (64 * SB_MIB)

enum { MOST_CODECS = 16 };

static const char *const COMPRESSORS[] = {[SB_ZARR_GZIP] = "gzip",
                                          [SB_ZARR_ZLIB] = "zlib",
                                          [SB_ZARR_ZSTD] = "zstd",
                                          [SB_ZARR_BLOSC] = "blosc"};

struct parser {
    const char *title;
    struct sb_zarr_layout layout;
};

static SB_NORETURN void refuse_value(const struct parser *parser, const char *key,
                                     const json_t *value, const char *wanted)
{
    sb_refuse("%s: its %s is %s, and must be %s", parser->title, key, sb_zarr_quote(value).text,
              wanted);
}

/* An extension is a name, or an object with a name and a configuration. */
static const json_t *name_of(const json_t *extension)
{
    return json_is_object(extension) ? json_object_get(extension, "name") : extension;
}

static const json_t *setting(const json_t *extension, const char *key)
{
    return json_object_get(json_object_get(extension, "configuration"), key);
}

/* Whether `list` has one whole number from `least` to `most` for each axis. */
static bool read_numbers(const json_t *list, int axes, int64_t least, int64_t most,
                         int64_t *numbers)
{
    bool is_good = json_is_array(list) && json_array_size(list) == (size_t)axes;
    for (int axis = 0; is_good && axis < axes; axis++) {
        const json_t *item = json_array_get(list, axis);
        numbers[axis] = json_integer_value(item);
        is_good = json_is_integer(item) && numbers[axis] >= least && numbers[axis] <= most;
    }
    return is_good;
}

static void parse_shape(struct parser *parser, const json_t *list)
{
    struct sb_zarr_layout *layout = &parser->layout;
    int axes = layout->shape.axes = (int)sb_min((int64_t)json_array_size(list), SB_MAX_AXES);
    if (!read_numbers(list, axes, 0, SB_MAX_ELEMENTS, layout->shape.length) ||
        sb_shape_size(&layout->shape) > SB_MAX_ELEMENTS)
        refuse_value(parser, "shape", list, "up to 32 lengths, with at most 2^48 elements in all");
    for (int axis = 0; axis < axes; axis++) {
        layout->order[axis] = axis;
        layout->chunks_per_file[axis] = 1;
    }
}

static void parse_chunk(const struct parser *parser, const json_t *list, int64_t *lengths)
{
    if (!read_numbers(list, parser->layout.shape.axes, 1, SB_MAX_ELEMENTS, lengths))
        refuse_value(parser, "chunk shape", list, "a length from 1 to 2^48 for each axis");
}

static void parse_separator(struct parser *parser, const json_t *value)
{
    struct sb_zarr_layout *layout = &parser->layout;
    if (sb_zarr_is_unset(value))
        layout->separator = layout->has_prefix ? '/' : '.';
    else if (sb_zarr_says(value, "/") || sb_zarr_says(value, "."))
        layout->separator = *json_string_value(value);
    else
        refuse_value(parser, "separator", value, "\"/\" or \".\"");
}

static void require_element(const struct parser *parser, const json_t *type)
{
    if (parser->layout.element == SB_ELEMENTS)
        sb_refuse("%s: its elements are %s, and splitbox reads " SB_READABLE_ELEMENTS,
                  parser->title, sb_zarr_quote(type).text);
}

/* zarr-python puts a prefix before the codecs that it takes from version 2. */
static enum sb_zarr_compressor find_compressor(const struct parser *parser, const json_t *name)
{
    const char *text = sb_zarr_string(name), *prefix = "numcodecs.";
    text += strncmp(text, prefix, strlen(prefix)) == 0 ? strlen(prefix) : 0;
    for (int i = SB_ZARR_PLAIN + 1; i < SB_LENGTH(COMPRESSORS); i++) {
        if (strcmp(text, COMPRESSORS[i]) == 0)
            return (enum sb_zarr_compressor)i;
    }
    sb_refuse("%s: has the codec %s, which splitbox does not read; it reads gzip, zlib, zstd and "
              "Blosc",
              parser->title, sb_zarr_quote(name).text);
}

/* Such as "<f4". */
static void parse_dtype(struct parser *parser, const json_t *dtype)
{
    struct sb_zarr_layout *layout = &parser->layout;
    const char *text = sb_zarr_string(dtype);
    uint64_t bytes = 0;
    bool is_simple = strlen(text) > 2 && sb_read_unsigned(text + 2, &bytes) &&
                     strchr(bytes == 1 ? "<>|" : "<>", text[0]);
    layout->element = is_simple ? sb_find_element(text[1], (int64_t)bytes) : SB_ELEMENTS;
    require_element(parser, dtype);
    layout->codecs.is_swapped = (text[0] == '>') != SB_BIG_ENDIAN;
}

static void parse_version_2(struct parser *parser, const json_t *metadata)
{
    struct sb_zarr_layout *layout = &parser->layout;
    parse_dtype(parser, json_object_get(metadata, "dtype"));
    parse_chunk(parser, json_object_get(metadata, "chunks"), layout->chunk);
    parse_separator(parser, json_object_get(metadata, "dimension_separator"));

    const json_t *order = json_object_get(metadata, "order");
    if (!sb_zarr_says(order, "C") && !sb_zarr_says(order, "F"))
        refuse_value(parser, "order", order, "\"C\" or \"F\"");
    for (int axis = 0; sb_zarr_says(order, "F") && axis < layout->shape.axes; axis++)
        layout->order[axis] = layout->shape.axes - 1 - axis;

    const json_t *filters = json_object_get(metadata, "filters");
    if (json_is_array(filters) ? json_array_size(filters) > 0 : !sb_zarr_is_unset(filters))
        sb_refuse("%s: has the filter %s, and splitbox reads no filters", parser->title,
                  sb_zarr_quote(json_object_get(json_array_get(filters, 0), "id")).text);
    const json_t *compressor = json_object_get(metadata, "compressor");
    if (!compressor)
        refuse_value(parser, "compressor", compressor, "a codec or null");
    if (!json_is_null(compressor))
        layout->codecs.compressor = find_compressor(parser, json_object_get(compressor, "id"));
}

/* Reorders `order` once more. */
static void parse_transpose(const struct parser *parser, const json_t *codec, int *order)
{
    int axes = parser->layout.shape.axes, before[SB_MAX_AXES];
    memcpy(before, order, sizeof before);
    int64_t places[SB_MAX_AXES] = {0};
    bool is_good = read_numbers(setting(codec, "order"), axes, 0, axes - 1, places);
    for (int i = 0; is_good && i < axes; i++) {
        order[i] = before[places[i]];
        before[places[i]] = -1;
        is_good = order[i] >= 0;
    }
    if (!is_good)
        refuse_value(parser, "transpose order", setting(codec, "order"), "each axis once");
}

/* Applies the transposes with which a list of codecs starts, and returns how many they are. */
static size_t parse_transposes(struct parser *parser, const json_t *list)
{
    size_t count = 0;
    for (; sb_zarr_says(name_of(json_array_get(list, count)), "transpose"); count++)
        parse_transpose(parser, json_array_get(list, count), parser->layout.order);
    return count;
}

/* The codecs of a list from `first` on, which turn elements into bytes, and those into others. */
static struct sb_zarr_codecs parse_byte_codecs(const struct parser *parser, const json_t *list,
                                               size_t first, int element_bytes)
{
    const json_t *codec = json_array_get(list, first), *endian = setting(codec, "endian");
    if (sb_zarr_says(name_of(codec), "sharding_indexed"))
        sb_refuse("%s: has nested shards, which splitbox does not read", parser->title);
    if (codec && !sb_zarr_says(name_of(codec), "bytes"))
        sb_refuse("%s: has the codec %s, where splitbox reads only \"bytes\"", parser->title,
                  sb_zarr_quote(name_of(codec)).text);
    if (!codec || json_array_size(list) > MOST_CODECS)
        refuse_value(parser, "list of codecs", list, "a short one that has \"bytes\"");
    if (element_bytes > 1 && !sb_zarr_says(endian, "little") && !sb_zarr_says(endian, "big"))
        refuse_value(parser, "endian", endian, "\"little\" or \"big\"");

    struct sb_zarr_codecs codecs = {sb_zarr_says(endian, "big") != SB_BIG_ENDIAN};
    for (size_t i = first + 1; i < json_array_size(list); i++) {
        const json_t *name = name_of(json_array_get(list, i));
        if (sb_zarr_says(name, "crc32c")) {
            codecs.outer_checksums++;
            continue;
        }
        enum sb_zarr_compressor compressor = find_compressor(parser, name);
        if (codecs.compressor != SB_ZARR_PLAIN)
            sb_refuse("%s: is compressed twice, with %s and %s, which splitbox does not read",
                      parser->title, COMPRESSORS[codecs.compressor], COMPRESSORS[compressor]);
        codecs = (struct sb_zarr_codecs){codecs.is_swapped, compressor, codecs.outer_checksums, 0};
    }
    return codecs;
}

/* Until here the layout's chunk is the whole shard. The codec sees that shard transposed. */
static void parse_sharding(struct parser *parser, const json_t *codec)
{
    struct sb_zarr_layout *layout = &parser->layout;
    int64_t inner[SB_MAX_AXES] = {0};
    parse_chunk(parser, setting(codec, "chunk_shape"), inner);
    for (int i = 0; i < layout->shape.axes; i++) {
        int axis = layout->index_order[i] = layout->order[i];
        if (layout->chunk[axis] % inner[i] != 0)
            refuse_value(parser, "inner chunk shape", setting(codec, "chunk_shape"),
                         "one that divides a shard");
        layout->chunks_per_file[axis] = layout->chunk[axis] / inner[i];
        layout->chunk[axis] = inner[i];
    }
    const json_t *place = setting(codec, "index_location");
    if (place && !sb_zarr_says(place, "start") && !sb_zarr_says(place, "end"))
        refuse_value(parser, "index_location", place, "\"start\" or \"end\"");
    layout->is_sharded = true;
    layout->is_index_first = sb_zarr_says(place, "start");
    const json_t *codecs = setting(codec, "index_codecs");
    layout->index_codecs = parse_byte_codecs(parser, codecs, 0, sizeof(uint64_t));
    if (layout->index_codecs.compressor != SB_ZARR_PLAIN)
        refuse_value(parser, "list of index_codecs", codecs, "one that does not compress");
}

static void parse_codecs(struct parser *parser, const json_t *list)
{
    size_t next = parse_transposes(parser, list);
    const json_t *codec = json_array_get(list, next), *after = json_array_get(list, next + 1);
    if (sb_zarr_says(name_of(codec), "sharding_indexed")) {
        if (after)
            sb_refuse("%s: has the codec %s around whole shards, which splitbox does not read",
                      parser->title, sb_zarr_quote(name_of(after)).text);
        parse_sharding(parser, codec);
        list = setting(codec, "codecs");
        next = parse_transposes(parser, list);
    }
    parser->layout.codecs =
        parse_byte_codecs(parser, list, next, sb_elements[parser->layout.element].bytes);
}

void sb_zarr_check_keys(const json_t *metadata, const char *known, const char *title)
{
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach((json_t *)metadata, key, value)
    {
        char *word = sb_format(" %s ", key);
        if (!strstr(known, word) && !json_is_false(json_object_get(value, "must_understand")))
            sb_refuse("%s: has the extension %s, which splitbox does not understand", title,
                      sb_zarr_quote(json_string(key)).text);
        free(word);
    }
}

static void parse_version_3(struct parser *parser, const json_t *metadata)
{
    struct sb_zarr_layout *layout = &parser->layout;
    sb_zarr_check_keys(metadata,
                       " zarr_format node_type attributes shape data_type chunk_grid fill_value"
                       " chunk_key_encoding codecs storage_transformers dimension_names ",
                       parser->title);
    const json_t *transformer =
        json_array_get(json_object_get(metadata, "storage_transformers"), 0);
    if (transformer)
        sb_refuse("%s: has the storage transformer %s, which splitbox does not read", parser->title,
                  sb_zarr_quote(name_of(transformer)).text);

    const json_t *type = name_of(json_object_get(metadata, "data_type"));
    layout->element = sb_zarr_find_type(sb_zarr_string(type));
    require_element(parser, type);

    const json_t *grid = json_object_get(metadata, "chunk_grid");
    if (!sb_zarr_says(name_of(grid), "regular"))
        refuse_value(parser, "chunk_grid", name_of(grid), "\"regular\"");
    parse_chunk(parser, setting(grid, "chunk_shape"), layout->chunk);

    const json_t *keys = json_object_get(metadata, "chunk_key_encoding");
    layout->has_prefix = sb_zarr_says(name_of(keys), "default");
    if (!layout->has_prefix && !sb_zarr_says(name_of(keys), "v2"))
        refuse_value(parser, "chunk_key_encoding", name_of(keys), "\"default\" or \"v2\"");
    parse_separator(parser, setting(keys, "separator"));
    parse_codecs(parser, json_object_get(metadata, "codecs"));
}

static void check_sizes(const struct sb_zarr_layout *layout, const char *title)
{
    struct sb_shape chunk = {layout->shape.axes}, shard = {layout->shape.axes};
    memcpy(chunk.length, layout->chunk, sizeof chunk.length);
    memcpy(shard.length, layout->chunks_per_file, sizeof shard.length);
    if (sb_zarr_chunk_bytes(layout) > LARGEST_CHUNK)
        sb_refuse("%s: has chunks of %s %s, and the limit for a chunk is %s", title,
                  sb_shape_text(&chunk).text, sb_elements[layout->element].name,
                  sb_bytes_text(LARGEST_CHUNK).text);
    if (sb_zarr_index_bytes(layout) > LARGEST_INDEX)
        sb_refuse("%s: has shards of %s chunks, and the limit for a shard's index is %s", title,
                  sb_shape_text(&shard).text, sb_bytes_text(LARGEST_INDEX).text);
}

struct sb_zarr_layout sb_zarr_parse_layout(const json_t *metadata, int version, const char *title)
{
    struct parser parser = {title};
    parse_shape(&parser, json_object_get(metadata, "shape"));
    (version == 2 ? parse_version_2 : parse_version_3)(&parser, metadata);
    const json_t *fill = json_object_get(metadata, "fill_value");
    if (!sb_zarr_parse_fill(fill, parser.layout.element, parser.layout.fill))
        sb_refuse("%s: its fill_value is %s, and must be a value of %s", title,
                  sb_zarr_quote(fill).text, sb_elements[parser.layout.element].name);
    check_sizes(&parser.layout, title);
    return parser.layout;
}
