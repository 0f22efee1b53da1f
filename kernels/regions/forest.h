/* A union-find forest, which keeps disjoint sets as trees. Each node stores its parent, and each
 * tree is one set. These functions flatten and number the trees, in the queue SB_COMPUTE. */
#ifndef SB_FOREST_H
#define SB_FOREST_H

#include "kernels/regions/bitmap.h"
#include "kernels/regions/voxels.h"

/* The parent of a node that belongs to no tree. A root is its own parent. */
enum { SB_NO_TREE = -1 };

struct sb_forest {
    int32_t *parents;
    int64_t nodes;
    void *work; /* Its size is sb_forest_work_bytes(). */
};

/* Returns the size of the work area for at most `nodes` nodes in `frames` frames. */
int64_t sb_forest_work_bytes(int64_t nodes, int64_t frames);

/* Makes each node's parent its root. */
void sb_flatten_forest(const struct sb_device *device, struct sb_forest forest);

/* Numbers the trees from 1, in the order of their roots. The forest must just have been flattened.
 * The number of each node's tree goes to `numbers`, which may be the array of parents. A node
 * without a tree gets 0. */
void sb_number_trees(const struct sb_device *device, struct sb_forest forest, int32_t *numbers);

/* Counts the roots, after sb_number_trees(). `before` is on the host, and gets `frames + 2`
 * numbers. The first `frames` count the roots before the own layers of each frame. The next counts
 * the roots before the end of the last own layer, and the last counts all roots.
 *
 * If `runs` is NULL, the nodes are the voxels. Otherwise they are the set bits of `runs`, in which
 * each row starts a new word. */
void sb_count_trees(const struct sb_device *device, struct sb_forest forest,
                    const struct sb_voxels *voxels, const struct sb_bit_word *runs,
                    int32_t *before);

/* Replaces each number i by labels[i - 1], and leaves 0 as it is. The labels are on the device. If
 * `wide` is NULL, the labels are int32_t and are written over the numbers. Otherwise they are
 * int64_t and are written to `wide`. */
void sb_rename_trees(const struct sb_device *device, int32_t *numbers, int64_t count,
                     const void *labels, int64_t *wide);

#endif
