/* The find and union operations of a forest (see forest.h). Many threads may use them on the same
 * forest at once. */
#ifndef SB_TREES_H
#define SB_TREES_H

#include "kernels/regions/atomics.h"

/* Returns a node's root, and halves the path to it on the way. Racing threads only replace one
 * ancestor by another, so the order of their writes does not matter. */
SB_DEVICE_POINT int32_t sb_find_root(int32_t *parents, int32_t node)
{
    for (;;) {
        int32_t parent = sb_relaxed_load(&parents[node]), above = sb_relaxed_load(&parents[parent]);
        if (parent == above)
            return parent;
        sb_relaxed_store(&parents[node], above);
        node = above;
    }
}

/* Joins the trees of two nodes. The lesser of the two roots becomes the root of both. */
SB_DEVICE_POINT void sb_join_trees(int32_t *parents, int32_t a, int32_t b)
{
    for (;;) {
        a = sb_find_root(parents, a);
        b = sb_find_root(parents, b);
        int32_t lesser = a < b ? a : b, greater = a < b ? b : a;
        a = a == b ? a : sb_compare_and_swap(&parents[greater], greater, lesser);
        if (a == greater)
            return;
        b = lesser;
    }
}

#endif
