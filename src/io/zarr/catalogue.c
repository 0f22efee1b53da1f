#include "src/io/zarr/catalogue.h"

#include <stdlib.h>

#include "src/base/allocation.h"
#include "src/base/failure.h"
#include "src/io/zarr/choice.h"
#include "src/io/zarr/ome.h"
#include "src/io/zarr/read.h"

/* Of texts of a fixed length, as splitbox writes them; else 0. */
static int64_t text_bytes_of(const struct sb_zarr_node *node)
{
    const json_t *type = json_object_get(node->metadata, "data_type");
    if (!sb_zarr_says(json_object_get(type, "name"), "null_terminated_bytes") ||
        json_array_size(json_object_get(node->metadata, "shape")) != 1)
        return 0;
    return sb_max(0, json_integer_value(
                         json_object_get(json_object_get(type, "configuration"), "length_bytes")));
}

static void widen_chunk(json_t *extension, int64_t bytes)
{
    json_array_append_new(
        json_object_get(json_object_get(extension, "configuration"), "chunk_shape"),
        json_integer(bytes));
}

/* A list of texts is stored just as an array of [texts, bytes] would be. */
static struct sb_zarr_layout layout_of(const struct sb_zarr_node *node)
{
    int64_t bytes = text_bytes_of(node);
    json_t *metadata = json_deep_copy(node->metadata);
    if (bytes > 0) {
        json_object_set_new(metadata, "data_type", json_string("uint8"));
        json_object_set_new(metadata, "fill_value", json_integer(0));
        json_array_append_new(json_object_get(metadata, "shape"), json_integer(bytes));
        widen_chunk(json_object_get(metadata, "chunk_grid"), bytes);
        widen_chunk(json_array_get(json_object_get(metadata, "codecs"), 0), bytes);
    }
    struct sb_zarr_layout layout = sb_zarr_parse_layout(metadata, node->version, node->title);
    json_decref(metadata);
    layout.is_text = bytes > 0;
    return layout;
}

struct listing {
    const struct sb_zarr_node *node;
    struct sb_entry *entry;
};

static void describe_entry(void *context)
{
    const struct listing *listing = context;
    struct sb_entry *entry = listing->entry;
    struct sb_zarr_layout layout = layout_of(listing->node);
    entry->shape = layout.shape;
    entry->text_bytes = text_bytes_of(listing->node);
    if (entry->text_bytes)
        entry->shape.axes = 1;
    else
        entry->element = layout.element;
}

/* The levels of an image are not datasets of their own. */
static bool list_node(const struct sb_zarr_node *node, void *catalogue)
{
    if (!node->is_array)
        return !sb_ome_is_image(node);
    struct sb_failure failure;
    struct listing listing = {node, sb_add_entry(catalogue, node->name)};
    if (!sb_try(describe_entry, &listing, &failure) && failure.status != SB_EXIT_BAD_INPUT)
        sb_fail(&failure);
    return false;
}

void sb_zarr_list(const char *path, struct sb_catalogue *catalogue)
{
    struct sb_zarr_node root = sb_zarr_open_root(path);
    const char *main_name = json_string_value(json_object_get(root.attributes, "main"));
    catalogue->main = main_name ? sb_format("%s", main_name) : NULL;
    catalogue->is_own = json_object_get(root.attributes, "splitbox_version") != NULL;
    if (!root.is_array && !sb_ome_is_image(&root))
        sb_zarr_visit(&root, list_node, catalogue);
    sb_zarr_close_node(&root);
}

void sb_zarr_read_texts(struct sb_location location, struct sb_range texts, int64_t bytes, char *to)
{
    if (texts.count == 0)
        return;
    struct sb_zarr_node root = sb_zarr_open_root(location.path);
    struct sb_zarr_node node = sb_zarr_open_existing(&root, location.dataset);
    struct sb_zarr_layout layout = layout_of(&node);
    if (text_bytes_of(&node) != bytes || layout.shape.length[0] < texts.first + texts.count)
        sb_refuse("%s: has changed while it was being read", node.title);
    struct sb_zarr_reader *reader = sb_zarr_open_reader(&layout, node.folder, -1);
    struct sb_subarray region = {2, {texts.first}, {1, 1}, {texts.count, bytes}};
    sb_zarr_read(reader, 1, &region, (int64_t[SB_MAX_AXES]){bytes, 1}, to);
    sb_zarr_close_reader(reader);
    sb_zarr_close_node(&node);
    sb_zarr_close_node(&root);
}
