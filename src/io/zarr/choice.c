#include "src/io/zarr/choice.h"

#include <stdlib.h>

#include "src/io/zarr/ome.h"

enum { DATASETS_TO_LIST = 12 };

/* An image counts as one dataset, whatever levels and labels it has. */
struct contents {
    bool enters_images;
    int64_t datasets;
    struct sb_text first, names;
};

static bool count_dataset(const struct sb_zarr_node *node, void *context)
{
    struct contents *contents = context;
    if (!node->is_array && (contents->enters_images || !sb_ome_is_image(node)))
        return true;
    if (contents->datasets == 0)
        sb_append(&contents->first, "%s", node->name);
    if (contents->datasets <= DATASETS_TO_LIST)
        sb_append(&contents->names, "%s%s", contents->datasets ? ", " : "",
                  contents->datasets < DATASETS_TO_LIST ? node->name : "...");
    contents->datasets++;
    return false;
}

static struct contents take_census(const struct sb_zarr_node *group, bool enters_images)
{
    struct contents contents = {enters_images};
    sb_zarr_visit(group, count_dataset, &contents);
    if (contents.datasets == 0)
        sb_refuse("%s: holds no dataset", group->title);
    return contents;
}

struct sb_zarr_node sb_zarr_open_existing(const struct sb_zarr_node *root, const char *path)
{
    struct sb_zarr_node node = sb_zarr_open_node(root, path ? path : "");
    if (node.version == 0 && root->is_array)
        sb_refuse("%s: is one array, and has no datasets; leave out '%s'", root->title, node.name);
    if (node.version == 0)
        sb_refuse("%s: no such dataset; the store holds %s", node.title,
                  take_census(root, true).names.text);
    return node;
}

static struct sb_zarr_node open_series(const struct sb_zarr_node *group, const json_t *paths,
                                       int wanted)
{
    int count = (int)json_array_size(paths);
    if (count > 1 && wanted == SB_NO_SERIES)
        sb_refuse("%s: has %d series; choose one with --series 0 to %d", group->title, count,
                  count - 1);
    if (count > 1 && wanted >= count)
        sb_refuse("--series %d: %s has only the series 0 to %d", wanted, group->title, count - 1);
    const json_t *path = json_array_get(paths, count > 1 ? wanted : 0);
    struct sb_zarr_node image = sb_zarr_open_node(group, sb_zarr_string(path));
    if (!sb_ome_is_image(&image))
        sb_refuse("%s: its series %s is not there", group->title, sb_zarr_quote(path).text);
    return image;
}

/* The array or the image that stands for a group. */
static struct sb_zarr_node open_default(const struct sb_zarr_node *root,
                                        const struct sb_zarr_node *group)
{
    const char *main_name = sb_zarr_string(json_object_get(group->attributes, "main"));
    struct sb_zarr_node node = sb_zarr_open_node(group, main_name);
    if (node.is_array)
        return node;
    sb_zarr_close_node(&node);

    struct contents contents = take_census(group, false);
    if (contents.datasets > 1)
        sb_refuse("%s: holds %s (%s); name one, as in %s:%s", group->title,
                  sb_count_text(contents.datasets, "dataset").text, contents.names.text,
                  group->store, contents.first.text);
    return sb_zarr_open_existing(root, contents.first.text);
}

struct sb_zarr_choice sb_zarr_choose(const struct sb_zarr_node *root, struct sb_location location)
{
    struct sb_zarr_node node = sb_zarr_open_existing(root, location.dataset);
    int series = 1;
    if (!node.is_array && !sb_ome_is_image(&node)) {
        struct sb_zarr_node group = node;
        json_t *paths = sb_ome_list_series(&group);
        node = paths ? open_series(&group, paths, location.series) : open_default(root, &group);
        series = paths ? (int)json_array_size(paths) : 1;
        json_decref(paths);
        sb_zarr_close_node(&group);
    }
    if (node.is_array)
        return (struct sb_zarr_choice){node};
    return (struct sb_zarr_choice){sb_ome_open_finest(&node), node, series};
}
