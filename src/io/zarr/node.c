#include "src/io/zarr/node.h"

#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "src/base/allocation.h"
#include "src/io/zarr/format.h"
#include "src/io/zarr/layout.h"

/* Links can make a hierarchy endless. */
enum { MOST_LEVELS = 32, MOST_NODES = 100000 };

static const char ENDING[] = ".zarr", UNFINISHED[] = ".zarr.partial";

/* A link that leads nowhere counts, so that it is refused when it is read. */
static bool has_file(const char *folder, const char *name)
{
    char *path = sb_format("%s/%s", folder, name);
    struct stat status;
    bool found = lstat(path, &status) == 0;
    free(path);
    return found;
}

bool sb_zarr_is_node(const char *folder)
{
    return *folder && (has_file(folder, "zarr.json") || has_file(folder, ".zarray") ||
                       has_file(folder, ".zgroup"));
}

static bool ends_with(const char *text, const char *ending)
{
    return strlen(text) >= strlen(ending) &&
           strcasecmp(text + strlen(text) - strlen(ending), ending) == 0;
}

static bool is_named_as_store(const char *path)
{
    return ends_with(path, ENDING) || ends_with(path, UNFINISHED);
}

bool sb_zarr_is_store(const char *path)
{
    struct stat status;
    return sb_zarr_is_node(path) ||
           (is_named_as_store(path) && (stat(path, &status) != 0 || S_ISDIR(status.st_mode)));
}

/* The length of the part of `path` that names its store, or 0. Going up, the store is the last of
 * an unbroken line of nodes. It may be one that an earlier step has yet to write. */
static size_t find_store(const char *path)
{
    char *folder = sb_format("%s", path);
    size_t found = 0, length = strlen(folder);
    for (bool goes_on = true; goes_on && length > 0;) {
        while (length > 1 && folder[length - 1] == '/')
            length--;
        folder[length] = 0;
        struct stat status;
        const char *name = basename(folder);
        bool exists = lstat(folder, &status) == 0, is_store = sb_zarr_is_store(folder);
        if (exists ? sb_zarr_is_node(folder) || (is_store && !found && length + 1 >= strlen(path))
                   : is_store && !strpbrk(path, "*?["))
            found = length;
        goes_on = (is_store || !exists) && !is_named_as_store(folder) && *name &&
                  strcmp(name, ".") != 0 && strcmp(name, "..") != 0;
        length = name - folder;
    }
    free(folder);
    return found;
}

void sb_zarr_respell(struct sb_location *location)
{
    size_t length = find_store(location->path);
    if (length == 0)
        return;
    char *rest = location->path + length, *dataset = location->dataset;
    if (rest[strspn(rest, "/")]) {
        location->dataset = sb_format("%s/%s", rest, dataset ? dataset : "");
        free(dataset);
    }
    *rest = 0;
}

static json_t *load(const struct sb_zarr_node *node, const char *name)
{
    char *path = sb_format("%s/%s", node->folder, name);
    json_t *object = sb_zarr_load_json(path);
    free(path);
    return object;
}

static void load_version_3(struct sb_zarr_node *node)
{
    node->metadata = load(node, "zarr.json");
    node->attributes = json_incref(json_object_get(node->metadata, "attributes"));
    const json_t *type = json_object_get(node->metadata, "node_type");
    node->is_array = sb_zarr_says(type, "array");
    if (!node->is_array && !sb_zarr_says(type, "group"))
        sb_refuse("%s: its node_type is %s, and must be \"array\" or \"group\"", node->title,
                  sb_zarr_quote(type).text);
    if (!node->is_array)
        sb_zarr_check_keys(node->metadata,
                           " zarr_format node_type attributes consolidated_metadata ", node->title);
}

static void load_version_2(struct sb_zarr_node *node)
{
    node->is_array = has_file(node->folder, ".zarray");
    node->metadata = load(node, node->is_array ? ".zarray" : ".zgroup");
    node->attributes = has_file(node->folder, ".zattrs") ? load(node, ".zattrs") : NULL;
}

/* Takes over `name`. */
static struct sb_zarr_node open_named(const char *store, char *name)
{
    struct sb_zarr_node node = {store, name, sb_format("%s%s", store, name),
                                sb_format("%s%s%s", store, *name ? ":" : "", name)};
    if (!sb_zarr_is_node(node.folder))
        return node;
    node.version = has_file(node.folder, "zarr.json") ? 3 : 2;
    (node.version == 3 ? load_version_3 : load_version_2)(&node);
    const json_t *version = json_object_get(node.metadata, "zarr_format");
    if (json_integer_value(version) != node.version)
        sb_refuse("%s: its zarr_format is %s, and must be %d", node.title,
                  sb_zarr_quote(version).text, node.version);
    return node;
}

struct sb_zarr_node sb_zarr_open_root(const char *store)
{
    char *real = realpath(store, NULL);
    DIR *listing = real ? opendir(real) : NULL;
    if (!listing)
        sb_refuse("%s: %s", store, strerror(errno));
    closedir(listing);
    /* The chunks that are still to be written would be read as fill values. */
    if (ends_with(real, UNFINISHED) || strcasestr(real, ".zarr.partial/"))
        sb_refuse("%s: belongs to an unfinished output; let its job finish, or resume it", store);
    free(real);
    struct sb_zarr_node root = open_named(store, sb_format("%s", ""));
    if (root.version == 0)
        sb_refuse("%s: has no zarr.json, .zarray or .zgroup; it is unfinished, or not a Zarr store",
                  store);
    return root;
}

struct sb_zarr_node sb_zarr_open_node(const struct sb_zarr_node *group, const char *path)
{
    char *name = sb_allocate((int64_t)(strlen(group->name) + strlen(path)) + 2);
    char *end = stpcpy(name, group->name);
    for (const char *part = path; *part; part += strspn(part, "/")) {
        size_t length = strcspn(part, "/");
        if (length == 2 && strncmp(part, "..", 2) == 0)
            sb_refuse("%s: the path %s may leave the store, since it contains '..'", group->title,
                      sb_zarr_quote(json_string(path)).text);
        if (length > 1 || (length == 1 && *part != '.'))
            end = mempcpy(stpcpy(end, "/"), part, length);
        part += length;
    }
    return open_named(group->store, name);
}

void sb_zarr_close_node(struct sb_zarr_node *node)
{
    json_decref(node->metadata);
    json_decref(node->attributes);
    free(node->name);
    free(node->folder);
    free(node->title);
}

void sb_zarr_list_metadata(const struct sb_zarr_node *node, struct sb_index *index)
{
    char *path = sb_format("%s/%s", node->folder, node->version == 3 ? "zarr.json" : ".zattrs");
    sb_pack_text(&index->parts[SB_FILES], path);
    free(path);
}

struct walk {
    bool (*visit)(const struct sb_zarr_node *node, void *context);
    void *context;
    int64_t nodes;
};

static int is_member(const struct dirent *entry)
{
    return entry->d_type != DT_REG && strcmp(entry->d_name, ".") != 0 &&
           strcmp(entry->d_name, "..") != 0;
}

/* NOLINTNEXTLINE(misc-no-recursion): MOST_LEVELS bounds the depth. */
static void walk_group(const struct sb_zarr_node *group, struct walk *walk, int level)
{
    if (level > MOST_LEVELS)
        sb_refuse("%s: has groups more than %d deep", group->store, MOST_LEVELS);
    struct dirent **entries = NULL;
    int count = scandir(group->folder, &entries, is_member, versionsort);
    if (count < 0)
        sb_refuse("%s: %s", group->folder, strerror(errno));
    for (int i = 0; i < count; i++) {
        if (++walk->nodes > MOST_NODES)
            sb_refuse("%s: has more than %d arrays and groups; name one", group->store, MOST_NODES);
        struct sb_zarr_node node = sb_zarr_open_node(group, entries[i]->d_name);
        if (node.version && walk->visit(&node, walk->context) && !node.is_array)
            walk_group(&node, walk, level + 1);
        sb_zarr_close_node(&node);
        free(entries[i]);
    }
    free(entries);
}

void sb_zarr_visit(const struct sb_zarr_node *group,
                   bool (*visit)(const struct sb_zarr_node *node, void *context), void *context)
{
    walk_group(group, &(struct walk){visit, context}, 1);
}
