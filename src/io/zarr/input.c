/* Opens an array of a Zarr store, or an OME-Zarr image. Only the index reads metadata. */
#include <stdlib.h>

#include "src/base/allocation.h"
#include "src/io/zarr/attributes.h"
#include "src/io/zarr/catalogue.h"
#include "src/io/zarr/choice.h"
#include "src/io/zarr/chunks.h"
#include "src/io/zarr/describe.h"
#include "src/io/zarr/format.h"
#include "src/io/zarr/frames.h"

/* A command can read as many values of an attribute as perturb has redshifts. */
enum { MOST_VALUES = 1000 };

/* In the index, the input's title and the array's folder follow it. Then come the name and the text
 * of each attribute, first the array's and then the root's. */
struct header {
    struct sb_zarr_layout layout;
    struct sb_packing packing;
    struct sb_ome_level level; /* Of a plain array, only the geometry counts. */
    int series;                /* 0 for a plain array. */
};

struct zarr_input {
    struct sb_array_file file;
    struct sb_zarr_layout layout;
    struct sb_zarr_reader *reader;
    struct sb_ome_frames frames; /* Of an image. */
    struct sb_cursor attributes;
};

static bool recognises(const struct sb_file_start *start)
{
    return sb_zarr_is_store(start->path);
}

static void pack_attributes(const struct sb_zarr_node *node, struct sb_pack *pack)
{
    const char *name = NULL;
    json_t *value = NULL;
    json_object_foreach(node->attributes, name, value)
    {
        if (json_is_null(value))
            continue;
        char *text = sb_zarr_attribute_text(value, MOST_VALUES);
        sb_pack_text(pack, name);
        sb_pack_text(pack, text);
        free(text);
    }
}

/* Whether a level has shrunk the last three axes alike, so that cubic cells are still cubic. */
static bool has_shrunk_evenly(const struct sb_zarr_node *image, const struct sb_shape *level)
{
    struct sb_zarr_node array = sb_ome_open_finest(image);
    struct sb_shape finest = sb_zarr_parse_layout(array.metadata, array.version, array.title).shape;
    sb_zarr_close_node(&array);
    int last = level->axes - 1;
    bool is_even = finest.axes == level->axes;
    for (int axis = (int)sb_max(0, level->axes - SB_SPATIAL_AXES); is_even && axis < last; axis++)
        is_even = (double)finest.length[axis] * (double)level->length[last] ==
                  (double)finest.length[last] * (double)level->length[axis];
    return is_even;
}

/* An array that is named by itself keeps all its axes, even if it is a level of an image. Returns
 * whether it is a level of a label image. */
static bool describe_array(const struct sb_zarr_node *root, const struct sb_zarr_node *array,
                           struct header *header, struct sb_index *index)
{
    const struct sb_shape *shape = &header->layout.shape;
    struct sb_geometry *geometry = &header->level.geometry;
    const char *name = basename(array->name);
    char *path = sb_format("%.*s", (int)(name - array->name), array->name);
    struct sb_zarr_node parent = sb_zarr_open_node(root, path);
    if (sb_ome_has_level(&parent, name)) {
        *geometry = sb_ome_describe_level(&parent, name, shape).geometry;
        sb_zarr_list_metadata(&parent, index);
        if (json_object_get(root->attributes, "box_len") && !has_shrunk_evenly(&parent, shape))
            json_object_del(root->attributes, "box_len");
    }
    if (!*geometry->axes)
        sb_zarr_name_axes(array, shape->axes, geometry);
    bool is_labels = sb_ome_is_label_image(&parent);
    sb_zarr_close_node(&parent);
    free(path);
    return is_labels;
}

static void index_store(struct sb_location location, struct sb_index *index)
{
    struct sb_zarr_node root = sb_zarr_open_root(location.path);
    struct sb_zarr_choice choice = sb_zarr_choose(&root, location);
    const struct sb_zarr_node *array = &choice.array;
    struct header header = {sb_zarr_parse_layout(array->metadata, array->version, array->title),
                            .series = choice.series};
    sb_zarr_check_names(&header.layout, array->folder);
    header.packing = sb_zarr_packing(array, &header.layout, index);
    bool is_labels = sb_ome_is_label_image(&choice.image) || sb_ome_is_label_image(&root);
    if (choice.series) {
        header.level = sb_ome_describe_level(&choice.image, NULL, &header.layout.shape);
        sb_zarr_list_metadata(&choice.image, index);
    } else {
        is_labels |= describe_array(&root, array, &header, index);
    }
    sb_zarr_list_metadata(&root, index);
    sb_pack_text(&index->parts[SB_FOLDERS], array->folder);

    struct sb_pack *pack = &index->parts[SB_LAYOUT];
    sb_pack(pack, &header, sizeof header);
    sb_pack_text(pack, choice.series ? choice.image.title : array->title);
    sb_pack_text(pack, array->folder);
    if (is_labels) {
        sb_pack_text(pack, "image-label");
        sb_pack_text(pack, "true");
    }
    pack_attributes(array, pack);
    pack_attributes(&root, pack);
    sb_zarr_close_node(&choice.image);
    sb_zarr_close_node(&choice.array);
    sb_zarr_close_node(&root);
}

static void read_array(struct sb_array_file *file, const struct sb_subarray *region, void *elements)
{
    int64_t strides[SB_MAX_AXES] = {0}, bytes = sb_elements[file->element].bytes;
    for (int axis = region->axes - 1; axis >= 0; axis--) {
        strides[axis] = bytes;
        bytes *= region->count[axis];
    }
    sb_zarr_read(((struct zarr_input *)file)->reader, file->decoders, region, strides, elements);
}

static void read_image(struct sb_array_file *file, const struct sb_subarray *region, void *elements)
{
    const struct zarr_input *input = (struct zarr_input *)file;
    sb_ome_read(&input->frames, input->reader, file->decoders, region, elements);
}

static char *stored_attribute(const struct zarr_input *input, const char *name)
{
    for (struct sb_cursor rest = input->attributes; sb_has_more(&rest);) {
        const char *key = sb_unpack_text(&rest), *text = sb_unpack_text(&rest);
        if (strcmp(key, name) == 0)
            return sb_format("%s", text);
    }
    return NULL;
}

static char *attribute(struct sb_array_file *file, const char *name)
{
    const struct zarr_input *input = (struct zarr_input *)file;
    char *text = stored_attribute(input, name);
    return strcmp(name, "box_len") ? text
                                   : sb_reshape_box_len(text, &input->layout.shape, &file->shape);
}

static void close_file(struct sb_array_file *file)
{
    struct zarr_input *input = (struct zarr_input *)file;
    sb_zarr_close_reader(input->reader);
    free(file->name);
    free(input);
}

static struct sb_array_file *open_store(struct sb_location location)
{
    struct sb_cursor cursor = sb_cursor_of(&location.index->parts[SB_LAYOUT]);
    const struct header *header = sb_unpack(&cursor, sizeof *header);
    const char *title = sb_unpack_text(&cursor), *folder = sb_unpack_text(&cursor);
    struct zarr_input *input = sb_allocate(sizeof *input);
    struct sb_zarr_layout *layout = &input->layout;
    *layout = header->layout;
    if (header->packing.is_unsigned)
        layout->element = sb_find_element('u', sb_elements[layout->element].bytes);
    input->attributes = cursor;

    struct sb_array_file *file = &input->file;
    *file = (struct sb_array_file){
        .name = sb_format("%s", title),
        .shape = layout->shape,
        .geometry = header->level.geometry,
        .decoders = 1,
        .shared_bytes = sb_zarr_indexes_bytes(layout),
        .any_thread = true,
        .series = header->series,
        .read = header->series ? read_image : read_array,
        .attribute = attribute,
        .close = close_file,
    };
    int mean_axis = -1;
    if (header->series) {
        sb_ome_arrange(&input->frames, &header->level, layout, file);
        mean_axis = sb_ome_choose_channel(&input->frames, location.channel, title);
    } else {
        for (int axis = 0; axis < layout->shape.axes; axis++)
            file->chunk[axis] = sb_min(layout->chunk[axis], layout->shape.length[axis]);
    }
    input->reader = sb_zarr_open_reader(layout, folder, mean_axis);
    file->element = sb_zarr_read_element(input->reader);
    file->decoder_bytes = sb_zarr_thread_bytes(input->reader);

    const struct sb_scaling *scaling = &header->packing.scaling;
    if (mean_axis >= 0 && (scaling->mark_count > 0 || scaling->has_range))
        sb_refuse("--channel mean: %s has values that mark missing data, which cannot be averaged; "
                  "choose one channel",
                  title);
    return sb_scale_file(file, *scaling);
}

static bool has_array(const char *path, const char *name)
{
    struct sb_zarr_node root = sb_zarr_open_root(path), node = sb_zarr_open_node(&root, name);
    bool found = node.is_array;
    sb_zarr_close_node(&node);
    sb_zarr_close_node(&root);
    return found;
}

const struct sb_format sb_zarr_format = {recognises,  open_store,   sb_zarr_describe,  has_array,
                                         index_store, sb_zarr_list, sb_zarr_read_texts};
