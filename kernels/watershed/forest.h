/* Disjoint sets as a forest of parents, which many threads may work on at once. A root is its own
 * parent, and joining trees keeps the lesser root. */
#ifndef SB_FOREST_H
#define SB_FOREST_H

#include "kernels/pointwise/launch.h"

/* Threads race only to put one ancestor in place of another, so any order will do. */
SB_DEVICE_POINT int32_t sb_peek(const int32_t *place)
{
#ifdef __CUDACC__
    return *place;
#else
    return __atomic_load_n(place, __ATOMIC_RELAXED);
#endif
}

SB_DEVICE_POINT void sb_poke(int32_t *place, int32_t value)
{
#ifdef __CUDACC__
    *place = value;
#else
    __atomic_store_n(place, value, __ATOMIC_RELAXED);
#endif
}

/* Returns what was there. */
SB_DEVICE_POINT int32_t sb_replace_if(int32_t *place, int32_t expected, int32_t value)
{
#ifdef __CUDACC__
    return atomicCAS(place, expected, value);
#else
    return __sync_val_compare_and_swap(place, expected, value);
#endif
}

/* Halves the path on its way. */
SB_DEVICE_POINT int32_t sb_find_root(int32_t *parents, int32_t node)
{
    for (;;) {
        int32_t parent = sb_peek(&parents[node]), above = sb_peek(&parents[parent]);
        if (parent == above)
            return parent;
        sb_poke(&parents[node], above);
        node = above;
    }
}

SB_DEVICE_POINT void sb_join_trees(int32_t *parents, int32_t a, int32_t b)
{
    for (;;) {
        a = sb_find_root(parents, a);
        b = sb_find_root(parents, b);
        int32_t lesser = a < b ? a : b, greater = a < b ? b : a;
        a = a == b ? a : sb_replace_if(&parents[greater], greater, lesser);
        if (a == greater)
            return;
        b = lesser;
    }
}

#endif
