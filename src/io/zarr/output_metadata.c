#include "src/io/zarr/output_metadata.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <jansson.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "src/base/allocation.h"
#include "src/base/error.h"
#include "src/base/tasks.h"
#include "src/base/world.h"
#include "src/io/base/store.h"
#include "src/io/zarr/output_inventory.h"
#include "src/io/zarr/types.h"

enum { LONGEST_CHARACTER = 4 };

static json_t *new_group(void)
{
    return json_pack("{si ss s{}}", "zarr_format", 3, "node_type", "group", "attributes");
}

json_t *sb_new_nodes(void)
{
    return json_pack("{so}", "/", new_group());
}

/* The products of the two lists, or the first alone if `factors` is NULL. */
static json_t *lengths_of(const int64_t *lengths, const int64_t *factors, int axes)
{
    json_t *list = json_array();
    for (int axis = 0; axis < axes; axis++)
        json_array_append_new(list, json_integer(lengths[axis] * (factors ? factors[axis] : 1)));
    return list;
}

static json_t *bytes_codec(bool is_big_endian)
{
    return json_pack("{ss s{ss}}", "name", "bytes", "configuration", "endian",
                     is_big_endian ? "big" : "little");
}

static json_t *codecs_of(const struct sb_shard_grid *grid)
{
    json_t *of_chunk = json_pack("[o {ss s{si sb}}]", bytes_codec(SB_BIG_ENDIAN), "name", "zstd",
                                 "configuration", "level", SB_ZSTD_LEVEL, "checksum", true);
    if (!sb_is_sharded(grid))
        return of_chunk;
    return json_pack("[{ss s{so so s[o {ss}] ss}}]", "name", "sharding_indexed", "configuration",
                     "chunk_shape", lengths_of(grid->chunk, NULL, grid->shape.axes), "codecs",
                     of_chunk, "index_codecs", bytes_codec(false), "name", "crc32c",
                     "index_location", "end");
}

static json_t *type_of(const struct sb_dataset *dataset)
{
    if (!dataset->text_bytes)
        return json_string(sb_zarr_type_name(dataset->element));
    return json_pack("{ss s{sI}}", "name", "null_terminated_bytes", "configuration", "length_bytes",
                     (json_int_t)dataset->text_bytes);
}

static json_t *zero_of(const struct sb_dataset *dataset)
{
    if (dataset->text_bytes)
        return json_string("");
    switch (sb_elements[dataset->element].kind) {
    case 'b':
        return json_false();
    case 'f':
        return json_real(0);
    case 'c':
        return json_pack("[ff]", 0.0, 0.0);
    default:
        return json_integer(0);
    }
}

/* An axis of the kind q has no name, unless it is the only one. */
static json_t *dimension_names(const char *axes)
{
    json_t *names = json_array();
    for (const char *axis = axes; *axis; axis++) {
        bool is_unique = strchr(axes, *axis) == strrchr(axes, *axis);
        json_array_append_new(names, is_unique ? json_stringn(axis, 1) : json_null());
    }
    return names;
}

/* With a dot between the indices, an array needs no folders below its own. */
static json_t *new_array(const struct sb_dataset *dataset, const struct sb_shard_grid *grid)
{
    int axes = dataset->shape.axes;
    json_t *array =
        json_pack("{si ss so so s{ss s{so}} s{ss s{ss}} so so s{}}", "zarr_format", 3, "node_type",
                  "array", "shape", lengths_of(dataset->shape.length, NULL, axes), "data_type",
                  type_of(dataset), "chunk_grid", "name", "regular", "configuration", "chunk_shape",
                  lengths_of(grid->chunk, grid->shard, axes), "chunk_key_encoding", "name",
                  "default", "configuration", "separator", ".", "fill_value", zero_of(dataset),
                  "codecs", codecs_of(grid), "attributes");
    if (axes > 0 && (int)strlen(dataset->geometry.axes) == axes)
        json_object_set_new(array, "dimension_names", dimension_names(dataset->geometry.axes));
    return array;
}

/* The folder's name is synced at once, since a checkpoint may come to rely on it. */
static void add_node(struct sb_store *store, const char *name, json_t *metadata)
{
    json_object_set_new(store->nodes, name, metadata);
    if (sb_world()->rank != 0)
        return;
    int root = store->destination->descriptor;
    char *parent = sb_folder_of(name);
    sb_check_write(store, (mkdirat(root, name, 0777) == 0 || errno == EEXIST) &&
                              sb_sync_folder(root, parent));
    free(parent);
}

int sb_add_array(struct sb_store *store, const struct sb_dataset *dataset)
{
    int index = store->count++;
    store->arrays = sb_grow(store->arrays, index, sizeof *store->arrays);
    struct sb_stored_array *array = &store->arrays[index];
    *array = (struct sb_stored_array){
        sb_format("%s", dataset->name),
        sb_choose_shard_grid(&dataset->shape, sb_dataset_element_bytes(dataset))};
    array->shards = sb_allocate(array->grid.shards * (int64_t)sizeof *array->shards);

    /* A killed run may have begun this array after its last checkpoint, and with another shape. */
    if (!sb_inherit_shards(store, index) && store->run > 0 && sb_world()->rank == 0 &&
        sb_owns_store(store)) {
        char *path = sb_format("%s/%s", store->destination->sides[SB_PARTIAL], array->name);
        sb_check_write(store, sb_remove_tree(path));
        free(path);
    }
    for (const char *slash = array->name; (slash = strchr(slash, '/')); slash++) {
        char *group = sb_format("%.*s", (int)(slash - array->name), array->name);
        if (!json_object_get(store->nodes, group))
            add_node(store, group, new_group());
        free(group);
    }
    add_node(store, array->name, new_array(dataset, &array->grid));
    return index;
}

/* The bytes of the character at `text`, or 0 if that is not valid UTF-8. */
static size_t character_bytes(const char *text)
{
    for (size_t bytes = 1; bytes <= LONGEST_CHARACTER && text[bytes - 1]; bytes++) {
        json_t *valid = json_stringn(text, bytes);
        json_decref(valid);
        if (valid)
            return bytes;
    }
    return 0;
}

/* JSON holds only Unicode, so any other byte is spelled out, as \xe9. */
static json_t *text_value(const char *text)
{
    json_t *value = json_string(text);
    if (value)
        return value;
    char *escaped = sb_allocate((int64_t)(strlen("\\xff") * strlen(text) + 1)), *end = escaped;
    while (*text) {
        size_t bytes = character_bytes(text);
        if (bytes > 0)
            end = mempcpy(end, text, bytes);
        else
            end += sprintf(end, "\\x%02x", (unsigned char)*text);
        text += bytes > 0 ? bytes : 1;
    }
    value = json_string(escaped);
    free(escaped);
    return value;
}

static json_t *real_value(double real)
{
    if (isfinite(real))
        return json_real(real);
    if (isnan(real))
        return json_string("NaN");
    return json_string(real > 0 ? "Infinity" : "-Infinity");
}

static json_t *number_value(enum sb_element element, const void *number)
{
    char kind = sb_elements[element].kind;
    if (kind == 'f' || kind == 'c') {
        double parts[2];
        sb_cast(element, number, SB_COMPLEX128, parts, 1);
        return kind == 'f' ? real_value(parts[0])
                           : json_pack("[oo]", real_value(parts[0]), real_value(parts[1]));
    }
    if (element == SB_UINT64 && *(const uint64_t *)number > INT64_MAX)
        return json_sprintf("%" PRIu64, *(const uint64_t *)number);
    int64_t whole = 0;
    sb_cast(element, number, SB_INT64, &whole, 1);
    return kind == 'b' ? json_boolean(whole) : json_integer(whole);
}

static json_t *list_value(const struct sb_attribute *attribute, int64_t first, int64_t count)
{
    json_t *list = json_array();
    const char *numbers = attribute->numbers;
    int64_t bytes = sb_elements[attribute->element].bytes;
    for (int64_t i = first; i < first + count; i++)
        json_array_append_new(list, number_value(attribute->element, numbers + i * bytes));
    return list;
}

static json_t *attribute_value(const struct sb_attribute *attribute)
{
    if (attribute->text)
        return text_value(attribute->text);
    if (!attribute->rows)
        return attribute->count == 1 ? number_value(attribute->element, attribute->numbers)
                                     : list_value(attribute, 0, attribute->count);
    json_t *matrix = json_array();
    int64_t columns = attribute->count / attribute->rows;
    for (int64_t row = 0; row < attribute->rows; row++)
        json_array_append_new(matrix, list_value(attribute, row * columns, columns));
    return matrix;
}

void sb_set_node_value(struct sb_store *store, const char *node, const char *name, json_t *value)
{
    json_t *attributes = json_object_get(json_object_get(store->nodes, node), "attributes");
    if (json_object_set_new(attributes, name, value) != 0)
        sb_fault("%s: the attribute %s of %s cannot be set", store->destination->path, name, node);
}

void sb_set_node_attribute(struct sb_store *store, const char *node,
                           const struct sb_attribute *attribute)
{
    sb_set_node_value(store, node, attribute->name, attribute_value(attribute));
}

static void write_json(struct sb_store *store, const char *name, const json_t *metadata)
{
    int descriptor = openat(store->destination->descriptor, name,
                            O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC | O_NOFOLLOW, 0666);
    FILE *file = descriptor < 0 ? NULL : fdopen(descriptor, "w");
    if (!sb_check_write(store, file))
        return;
    sb_check_write(store, json_dumpf(metadata, file, JSON_INDENT(2)) == 0 &&
                              fputc('\n', file) != EOF && fflush(file) == 0 &&
                              fsync(descriptor) == 0);
    sb_check_write(store, fclose(file) == 0);
}

struct listed_nodes {
    struct sb_store *store;
    const char **names;
};

static void write_node(void *context, int64_t index)
{
    const struct listed_nodes *listed = context;
    struct sb_store *store = listed->store;
    const char *node = listed->names[index];
    char *name = sb_format("%s/%s", node, SB_STORE_METADATA);
    write_json(store, name, json_object_get(store->nodes, node));
    sb_check_write(store, sb_sync_folder(store->destination->descriptor, node));
    free(name);
}

void sb_write_metadata(struct sb_store *store)
{
    struct listed_nodes listed = {store};
    int64_t count = 0;
    for (void *node = json_object_iter(store->nodes); node;
         node = json_object_iter_next(store->nodes, node)) {
        if (strcmp(json_object_iter_key(node), "/") == 0)
            continue;
        listed.names = sb_grow(listed.names, count, sizeof *listed.names);
        listed.names[count++] = json_object_iter_key(node);
    }
    sb_run_tasks(count, write_node, &listed);
    free(listed.names);

    int root = store->destination->descriptor;
    write_json(store, SB_UNFINISHED_MARK, json_object_get(store->nodes, "/"));
    if (!store->failure)
        sb_check_write(store, renameat(root, SB_UNFINISHED_MARK, root, SB_STORE_METADATA) == 0 &&
                                  sb_sync_folder(root, "."));
}

char *sb_read_root_attribute(const char *path, const char *name)
{
    char *file = sb_format("%s/%s", path, SB_STORE_METADATA);
    json_t *root = json_load_file(file, 0, NULL);
    free(file);
    const char *text =
        json_string_value(json_object_get(json_object_get(root, "attributes"), name));
    char *copy = text ? sb_format("%s", text) : NULL;
    json_decref(root);
    return copy;
}
