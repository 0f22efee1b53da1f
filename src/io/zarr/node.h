/* Opens and visits the groups and arrays of a store, which Zarr calls its nodes. Any call may
 * refuse. */
#ifndef SB_ZARR_NODE_H
#define SB_ZARR_NODE_H

#include "src/io/base/index.h"
#include "src/io/zarr/json.h"

struct sb_zarr_node {
    const char *store;
    char *name;   /* "/a/b", or "" for the root. */
    char *folder; /* "x.zarr/a/b" */
    char *title;  /* "x.zarr:/a/b", as messages call it. */
    int version;  /* 0 if there is no such node. */
    bool is_array;
    json_t *metadata, *attributes; /* `attributes` may be NULL. */
};

/* Whether a folder has the metadata of a node. */
bool sb_zarr_is_node(const char *folder);

/* Whether a path is that of a node, or has the name of a store. In the second case it must be a
 * folder, or not exist yet. */
bool sb_zarr_is_store(const char *path);

/* Refuses a store that has no root, or that splitbox has not finished. `store` must outlast all its
 * nodes. */
struct sb_zarr_node sb_zarr_open_root(const char *store);

/* Opens the node at `path`, which starts at `group` and may be empty. Refuses a path that leads
 * upwards. */
struct sb_zarr_node sb_zarr_open_node(const struct sb_zarr_node *group, const char *path);

void sb_zarr_close_node(struct sb_zarr_node *node);

/* Adds the files of a node's metadata to the files that an input depends on. */
void sb_zarr_list_metadata(const struct sb_zarr_node *node, struct sb_index *index);

/* Visits the nodes below a group, in the order of their names. The walk enters a group only if
 * `visit` returns true for it. */
void sb_zarr_visit(const struct sb_zarr_node *group,
                   bool (*visit)(const struct sb_zarr_node *node, void *context), void *context);

#endif
