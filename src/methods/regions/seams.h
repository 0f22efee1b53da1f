/* Finds the trees of different slabs that belong to one region. A voxel in one slab's halo is also
 * an own voxel of the next slab. So its trees in the two slabs belong to the same region. */
#ifndef SB_SEAMS_H
#define SB_SEAMS_H

#include "src/methods/regions/slabs.h"

/* The trees of a rank's slabs, counted from 0, in the sets that are known to be connected.
 *
 * Each tree starts with a key of its own. The keys of the trees that have their roots in own layers
 * are the least, and are in the order of those roots through the whole frame. In the end each set
 * has the least key of its region, whose tree is called the region's head. */
struct sb_tree_sets {
    int rank;
    int64_t count;
    int64_t *parents;
    int64_t *keys; /* Only that of a set's root counts. */

    /* The two outermost layers of numbers on each side, the upper one first. */
    int32_t *layers[SB_SIDES];
    int64_t first_trees[SB_SIDES]; /* Of the slabs that those are from. */
};

/* Adds the trees of the next slab, whose voxels have just been numbered in `subvolume`, and joins
 * them to the trees of the slab before. The sets start zeroed but for their `rank`. Not collective.
 */
void sb_add_trees(struct sb_tree_sets *sets, const struct sb_slabs *slabs, struct sb_slab *slab,
                  const struct sb_subvolume *subvolume, const int32_t *before);

/* Collective. Joins the sets of all ranks. */
void sb_close_seams(struct sb_tree_sets *sets, const struct sb_slabs *slabs);

void sb_free_tree_sets(struct sb_tree_sets *sets);

/* The root of a tree's set. */
int64_t sb_set_of(struct sb_tree_sets *sets, int64_t tree);

/* The rank and the tree that a key comes from. */
int sb_rank_of_key(int64_t key);
int64_t sb_tree_of_key(int64_t key);

bool sb_is_head(struct sb_tree_sets *sets, int64_t tree);

#endif
