#include "src/methods/regions/seams.h"

#include <stdlib.h>
#include <string.h>

#include "src/base/allocation.h"
#include "src/base/world.h"
#include "src/methods/regions/table.h"

enum { TREE_BITS = 38 };
#define ROOTED_IN_HALO (INT64_C(1) << 62)

static int64_t own_key(const struct sb_tree_sets *sets, int64_t tree)
{
    return (int64_t)sets->rank << TREE_BITS | tree;
}

int sb_rank_of_key(int64_t key)
{
    return (int)((key & ~ROOTED_IN_HALO) >> TREE_BITS);
}

int64_t sb_tree_of_key(int64_t key)
{
    return key & ((INT64_C(1) << TREE_BITS) - 1);
}

int64_t sb_set_of(struct sb_tree_sets *sets, int64_t tree)
{
    int64_t *parents = sets->parents;
    while (parents[tree] != tree)
        tree = parents[tree] = parents[parents[tree]];
    return tree;
}

bool sb_is_head(struct sb_tree_sets *sets, int64_t tree)
{
    return sets->keys[sb_set_of(sets, tree)] == own_key(sets, tree);
}

/* Returns whether they were apart. */
static bool unite(struct sb_tree_sets *sets, int64_t a, int64_t b)
{
    a = sb_set_of(sets, a);
    b = sb_set_of(sets, b);
    if (sets->keys[a] < sets->keys[b])
        sets->parents[b] = a;
    else
        sets->parents[a] = b;
    return a != b;
}

static void plant_trees(struct sb_tree_sets *sets, struct sb_range trees, const int32_t *before)
{
    sets->count += trees.count;
    sets->parents = sb_reallocate(sets->parents, sets->count * (int64_t)sizeof *sets->parents);
    sets->keys = sb_reallocate(sets->keys, sets->count * (int64_t)sizeof *sets->keys);
    for (int64_t i = 0, tree = trees.first; i < trees.count; i++, tree++) {
        sets->parents[tree] = tree;
        sets->keys[tree] =
            own_key(sets, tree) | (i < before[0] || i >= before[1] ? ROOTED_IN_HALO : 0);
    }
}

void sb_add_trees(struct sb_tree_sets *sets, const struct sb_slabs *slabs, struct sb_slab *slab,
                  const struct sb_subvolume *subvolume, const int32_t *before)
{
    slab->trees = (struct sb_range){sets->count, before[2]};
    sb_require_list_room(slabs->segmentation, sets->count + slab->trees.count, 0);
    plant_trees(sets, slab->trees, before);

    const struct sb_voxels *voxels = &subvolume->voxels;
    const int32_t *numbers = subvolume->arrays[SB_NUMBERS].data;
    int64_t size = 2 * sb_layer_size(voxels), bytes = size * (int64_t)sizeof *numbers;
    if (voxels->own.first > 0 && slab == slabs->list) {
        sets->layers[SB_ABOVE] = sb_allocate(bytes);
        sb_copy_now(subvolume->device, sets->layers[SB_ABOVE], numbers, bytes);
    } else if (voxels->own.first > 0) {
        const int32_t *earlier = sets->layers[SB_BELOW];
        int32_t *own = (int32_t *)slabs->spare_layers;
        sb_copy_now(subvolume->device, own, numbers, bytes);
        for (int64_t i = 0; i < size; i++) {
            bool is_new = i == 0 || own[i] != own[i - 1] || earlier[i] != earlier[i - 1];
            if (own[i] && is_new)
                unite(sets, sets->first_trees[SB_BELOW] + earlier[i] - 1,
                      slab->trees.first + own[i] - 1);
        }
    }
    if (voxels->own.first + voxels->own.count < voxels->layers) {
        sets->layers[SB_BELOW] = sb_reallocate(sets->layers[SB_BELOW], bytes);
        sets->first_trees[SB_BELOW] = slab->trees.first;
        sb_copy_now(subvolume->device, sets->layers[SB_BELOW],
                    numbers + sb_voxel_count(voxels) - size, bytes);
    }
}

/* One layer of numbers, with the keys that travel for its voxels. */
struct layer {
    const int32_t *numbers;
    int64_t first_tree, size;
    int64_t *keys;
};

static int64_t tree_at(struct layer layer, int64_t i)
{
    return layer.first_tree + layer.numbers[i] - 1;
}

static void send_keys(struct sb_tree_sets *sets, struct layer edge)
{
    for (int64_t i = 0; i < edge.size; i++) {
        if (edge.numbers[i])
            edge.keys[i] = sets->keys[sb_set_of(sets, tree_at(edge, i))];
    }
}

/* Trees that are told the same key are connected through the neighbour, and are united at once. So
 * a region that winds to and fro between two ranks takes no more rounds than a straight one.
 * `table` is a hash table of twice the layer's size, of 1 more than the first place that has each
 * key. Returns whether anything has changed. */
static bool take_keys(struct sb_tree_sets *sets, struct layer halo, int32_t *table)
{
    uint64_t room = 2 * halo.size;
    memset(table, 0, room * sizeof *table);
    bool has_changed = false;
    for (int64_t i = 0; i < halo.size; i++) {
        if (!halo.numbers[i] ||
            (i > 0 && halo.numbers[i] == halo.numbers[i - 1] && halo.keys[i] == halo.keys[i - 1]))
            continue;
        int64_t key = halo.keys[i], set = sb_set_of(sets, tree_at(halo, i));
        has_changed |= key < sets->keys[set];
        sets->keys[set] = sb_min(sets->keys[set], key);

        uint64_t at = ((uint64_t)key * UINT64_C(0x9e3779b97f4a7c15) >> 32) * room >> 32;
        while (table[at] && halo.keys[table[at] - 1] != key)
            at = at + 1 == room ? 0 : at + 1;
        if (table[at])
            has_changed |= unite(sets, set, tree_at(halo, table[at] - 1));
        else
            table[at] = (int32_t)i + 1;
    }
    return has_changed;
}

void sb_close_seams(struct sb_tree_sets *sets, const struct sb_slabs *slabs)
{
    struct sb_borders *borders = slabs->borders;
    int64_t size = sb_layer_size(&slabs->layout.largest);
    for (bool is_settled = !borders; !is_settled; is_settled = sb_true_on_all(is_settled)) {
        for (enum sb_side side = 0; side < SB_SIDES; side++) {
            if (borders->has_neighbour[side])
                send_keys(sets,
                          (struct layer){sets->layers[side] + (side == SB_ABOVE ? size : 0),
                                         sets->first_trees[side], size, borders->outgoing[side]});
        }
        sb_swap_borders(borders);
        is_settled = true;
        for (enum sb_side side = 0; side < SB_SIDES; side++) {
            if (borders->has_neighbour[side] &&
                take_keys(sets,
                          (struct layer){sets->layers[side] + (side == SB_BELOW ? size : 0),
                                         sets->first_trees[side], size, borders->incoming[side]},
                          (int32_t *)slabs->spare_layers))
                is_settled = false;
        }
    }
}

void sb_free_tree_sets(struct sb_tree_sets *sets)
{
    free(sets->parents);
    free(sets->keys);
    for (enum sb_side side = 0; side < SB_SIDES; side++)
        free(sets->layers[side]);
}
