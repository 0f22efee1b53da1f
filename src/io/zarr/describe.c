#include "src/io/zarr/describe.h"

#include <stdlib.h>

#include "src/base/failure.h"
#include "src/io/zarr/attributes.h"
#include "src/io/zarr/choice.h"
#include "src/io/zarr/frames.h"

enum { MOST_VALUES_SHOWN = 16 };

static void print_attributes(const struct sb_zarr_node *node, FILE *out)
{
    const char *name = NULL;
    json_t *value = NULL;
    json_object_foreach(node->attributes, name, value)
    {
        char *text = sb_zarr_attribute_text(value, MOST_VALUES_SHOWN), *rest = NULL;
        if (strchr(text, '\n')) {
            fprintf(out, "    %s =\n", name);
            for (char *line = strtok_r(text, "\n", &rest); line; line = strtok_r(NULL, "\n", &rest))
                fprintf(out, "        %s\n", line);
        } else {
            fprintf(out, "    %s = %s\n", name, text);
        }
        free(text);
    }
}

static void print_image(const struct sb_zarr_node *image, FILE *out)
{
    struct sb_zarr_node array = sb_ome_open_finest(image);
    struct sb_zarr_layout layout = sb_zarr_parse_layout(array.metadata, array.version, array.title);
    struct sb_ome_level level = sb_ome_describe_level(image, NULL, &layout.shape);
    struct sb_ome_frames frames = {0};
    struct sb_array_file file = {0};
    sb_ome_arrange(&frames, &level, &layout, &file);
    fprintf(out, "OME-Zarr image, %s %s\n", sb_shape_text(&file.shape).text,
            sb_elements[layout.element].name);
    if (file.channels > 1)
        fprintf(out, "  %d channels\n", file.channels);
    if (file.arrangement)
        fprintf(out, "  %s\n", file.arrangement);
    sb_tidy_geometry(&file.geometry);
    sb_print_geometry(&file.geometry, out);
    sb_zarr_close_node(&array);
}

struct printing {
    const struct sb_zarr_node *node;
    FILE *out;
};

static void print_kind(void *context)
{
    const struct sb_zarr_node *node = ((struct printing *)context)->node;
    FILE *out = ((struct printing *)context)->out;
    if (node->is_array) {
        struct sb_zarr_layout layout =
            sb_zarr_parse_layout(node->metadata, node->version, node->title);
        fprintf(out, "%s %s\n", sb_shape_text(&layout.shape).text,
                sb_elements[layout.element].name);
    } else if (sb_ome_is_image(node)) {
        print_image(node, out);
    } else {
        json_t *series = sb_ome_list_series(node);
        fprintf(out, series ? "group of %zu series\n" : "group\n", json_array_size(series));
        json_decref(series);
    }
}

/* A node that splitbox cannot read does not hide the others. */
static bool print_node(const struct sb_zarr_node *node, void *out)
{
    if (*node->name)
        fprintf(out, "%s: ", node->name);
    else
        fprintf(out, "%s: Zarr %d, ", node->store, node->version);
    struct sb_failure failure;
    if (!sb_try(print_kind, &(struct printing){node, out}, &failure)) {
        if (failure.status != SB_EXIT_BAD_INPUT)
            sb_fail(&failure);
        fprintf(out, "cannot be read (%s)\n", failure.message);
    }
    print_attributes(node, out);
    return true;
}

void sb_zarr_describe(struct sb_location location, FILE *out)
{
    struct sb_zarr_node root = sb_zarr_open_root(location.path);
    struct sb_zarr_node node = sb_zarr_open_existing(&root, location.dataset);
    /* An array that has been asked for by itself is refused if it cannot be read. */
    if (node.is_array)
        sb_zarr_parse_layout(node.metadata, node.version, node.title);
    print_node(&node, out);
    if (!node.is_array)
        sb_zarr_visit(&node, print_node, out);
    sb_zarr_close_node(&node);
    sb_zarr_close_node(&root);
}
