/* Builds and writes the zarr.json files of a new store. Nothing here is collective. */
#ifndef SB_ZARR_OUTPUT_METADATA_H
#define SB_ZARR_OUTPUT_METADATA_H

#include "src/io/zarr/output_store.h"

enum { SB_ZSTD_LEVEL = 1 };

/* Whether the files are shards. If not, each file is one chunk without an index. */
static inline bool sb_is_sharded(const struct sb_shard_grid *grid)
{
    return grid->places > 1;
}

/* Returns the `nodes` of a store that has only its root group. That JSON object has the metadata of
 * each node, under the node's path, or under "/" for the root. */
struct json_t *sb_new_nodes(void);

/* Appends an array to the store, with the groups above it, and returns its index. Rank 0 makes its
 * folder, so sb_require_written() must follow before any rank stores a piece of it. */
int sb_add_array(struct sb_store *store, const struct sb_dataset *dataset);

/* Both set an attribute of a node. sb_set_node_value() takes over the reference to `value`. */
void sb_set_node_attribute(struct sb_store *store, const char *node,
                           const struct sb_attribute *attribute);
void sb_set_node_value(struct sb_store *store, const char *node, const char *name,
                       struct json_t *value);

/* Only rank 0 calls this. It gets the metadata of all nodes onto the disk, and that of the root
 * last. */
void sb_write_metadata(struct sb_store *store);

/* Returns a text attribute of a finished store's root, to be freed, or NULL. */
char *sb_read_root_attribute(const char *path, const char *name);

#endif
