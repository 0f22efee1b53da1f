#include "src/methods/watershed/seams.h"

#include <inttypes.h>
#include <stdlib.h>

#include "src/base/error.h"
#include "src/base/host.h"
#include "src/base/world.h"

#define UNKNOWN INT64_MAX

/* The trees of the pixels along the seams, for each side. 0 where there is none. */
struct seams {
    const struct sb_slab *slab;
    int64_t length;
    int32_t *edges, *halos;
};

static struct seams fetch_seams(const struct sb_device *device, const struct sb_relief *relief,
                                const struct sb_slab *slab)
{
    int64_t columns = slab->columns, bytes = columns * (int64_t)sizeof(int32_t);
    struct seams seams = {slab, SB_SIDES * columns, sb_allocate(SB_SIDES * bytes),
                          sb_allocate(SB_SIDES * bytes)};
    for (enum sb_side side = 0; side < SB_SIDES; side++) {
        if (slab->neighbours[side] < 0)
            continue;
        sb_copy_now(device, seams.edges + side * columns,
                    relief->marks + sb_edge_row(slab, side) * columns, bytes);
        sb_copy_now(device, seams.halos + side * columns,
                    relief->marks + sb_halo_row(slab, side) * columns, bytes);
    }
    return seams;
}

/* Every tree ends with the least value that any tree of its basin has begun with. */
static void spread_least(const struct seams *seams, int64_t *values)
{
    /* The two edges of every slab make an image of their own, whose halos are the neighbours'
     * edges. */
    int64_t columns = seams->slab->columns;
    int busy = (int)sb_min(seams->slab->rows, sb_world()->ranks), rank = sb_world()->rank;
    struct sb_slab edges =
        rank < busy ? sb_cut_slab(SB_SIDES * (int64_t)busy, columns, rank, busy) : *seams->slab;
    int64_t *rows = sb_allocate(edges.held.count * columns * (int64_t)sizeof *rows);
    struct sb_halos halos;
    sb_open_halos(&halos, &edges, &sb_cpu, rows, sizeof *rows);
    for (bool settled = false; !settled; settled = sb_true_on_all(settled)) {
        for (int64_t i = 0; edges.own.count > 0 && i < seams->length; i++)
            rows[sb_edge_row(&edges, SB_ABOVE) * columns + i] = values[seams->edges[i]];
        sb_halo_exchange(halos.exchange);
        settled = true;
        for (int64_t i = 0; i < seams->length; i++) {
            int32_t tree = seams->halos[i];
            int64_t at = sb_halo_row(&edges, (enum sb_side)(i / columns)) * columns + i % columns;
            if (tree && rows[at] < values[tree]) {
                values[tree] = rows[at];
                settled = false;
            }
        }
    }
    sb_close_halos(&halos);
    free(rows);
}

/* A key names a tree among those of all ranks. Keys are in the order of the roots. */
static int64_t own_key(int64_t tree)
{
    return (int64_t)sb_world()->rank << 32 | tree;
}

static int rank_of(int64_t key)
{
    return (int)(key >> 32);
}

/* For each tree, the key of the one that has the first pixel of its basin's minimum. To be freed.
 */
static int64_t *find_first_trees(const struct seams *seams, const struct sb_relief *relief,
                                 const struct sb_trees *trees)
{
    int64_t *keys = sb_allocate((trees->count + 1) * (int64_t)sizeof *keys);
    for (int64_t tree = 0; tree <= trees->count; tree++) {
        bool is_rooted_here = tree > trees->before[relief->own.first] &&
                              tree <= trees->before[relief->own.first + relief->own.count];
        keys[tree] = is_rooted_here ? own_key(tree) : UNKNOWN;
    }
    spread_least(seams, keys);
    return keys;
}

static struct sb_own_basins count_basins(const struct sb_trees *trees, const int64_t *keys,
                                         const char *depth_option)
{
    struct sb_own_basins own = {0};
    for (int64_t tree = 1; tree <= trees->count; tree++)
        own.count += keys[tree] == own_key(tree);
    MPI_Scan(&own.count, &own.first_label, 1, MPI_INT64_T, MPI_SUM, sb_world()->all);
    own.first_label += 1 - own.count;
    own.total = own.count;
    sb_sum_over_all(&own.total, 1);
    if (own.total > INT32_MAX)
        sb_refuse("watershed: the image has %" PRId64 " basins, and the limit is 2^31 - 1; give %s",
                  own.total, depth_option);
    return own;
}

/* Each tree's final label, as sb_rename_basins() takes them. To be freed. */
static int32_t *name_trees(const struct seams *seams, const struct sb_trees *trees,
                           const int64_t *keys, int64_t label)
{
    int64_t *labels = sb_allocate((trees->count + 1) * (int64_t)sizeof *labels);
    for (int64_t tree = 0; tree <= trees->count; tree++)
        labels[tree] = keys[tree] == own_key(tree) ? label++ : UNKNOWN;
    spread_least(seams, labels);
    int32_t *names = sb_allocate(trees->count * (int64_t)sizeof *names);
    for (int64_t tree = 1; tree <= trees->count; tree++)
        names[tree - 1] = labels[tree] == UNKNOWN ? 0 : (int32_t)labels[tree];
    free(labels);
    return names;
}

struct parcel {
    int64_t key;
    struct sb_basin part;
};

static int by_key(const void *a, const void *b)
{
    int64_t x = ((const struct parcel *)a)->key, y = ((const struct parcel *)b)->key;
    return (x > y) - (x < y);
}

/* Sends each parcel to the rank of its key. Returns those that arrive, to be freed. */
static struct parcel *deliver(struct parcel *parcels, int64_t *count)
{
    int ranks = sb_world()->ranks;
    int *sent = sb_allocate(4 * (int64_t)sizeof(int) * (ranks + 1)), *sent_at = sent + ranks + 1;
    int *received = sent_at + ranks + 1, *received_at = received + ranks + 1;
    qsort(parcels, *count, sizeof *parcels, by_key);
    for (int64_t i = 0; i < *count; i++)
        sent[rank_of(parcels[i].key)]++;
    MPI_Alltoall(sent, 1, MPI_INT, received, 1, MPI_INT, sb_world()->all);
    for (int rank = 0; rank < ranks; rank++) {
        sent_at[rank + 1] = sent_at[rank] + sent[rank];
        received_at[rank + 1] = received_at[rank] + received[rank];
    }

    *count = received_at[ranks];
    struct parcel *arrived = sb_allocate(*count * (int64_t)sizeof *arrived);
    MPI_Datatype type;
    MPI_Type_contiguous(sizeof *arrived, MPI_BYTE, &type);
    MPI_Type_commit(&type);
    MPI_Alltoallv(parcels, sent, sent_at, type, arrived, received, received_at, type,
                  sb_world()->all);
    MPI_Type_free(&type);
    free(sent);
    return arrived;
}

static void gather_basins(const struct seams *seams, struct sb_trees *trees, const int64_t *keys)
{
    /* Only a tree that touches a halo can be a part of another's basin. */
    struct parcel *parcels = sb_allocate(seams->length * (int64_t)sizeof *parcels);
    int64_t count = 0;
    for (int64_t tree = 1; tree <= trees->count; tree++) {
        if (keys[tree] != own_key(tree) && trees->basins[tree - 1].area > 0)
            parcels[count++] = (struct parcel){keys[tree], trees->basins[tree - 1]};
    }
    struct parcel *arrived = deliver(parcels, &count);
    for (int64_t i = 0; i < count; i++) {
        struct sb_basin *basin = &trees->basins[(arrived[i].key & UINT32_MAX) - 1];
        basin->area += arrived[i].part.area;
        basin->y += arrived[i].part.y;
        basin->x += arrived[i].part.x;
    }
    free(arrived);
    free(parcels);

    for (int64_t tree = 1, kept = 0; tree <= trees->count; tree++) {
        if (keys[tree] == own_key(tree))
            trees->basins[kept++] = trees->basins[tree - 1];
    }
}

struct sb_own_basins sb_close_seams(const struct sb_device *device, const struct sb_relief *relief,
                                    const struct sb_slab *slab, struct sb_trees *trees,
                                    const char *depth_option)
{
    if (sb_world()->ranks == 1)
        return (struct sb_own_basins){1, trees->count, trees->count};
    struct seams seams = fetch_seams(device, relief, slab);
    int64_t *keys = find_first_trees(&seams, relief, trees);
    struct sb_own_basins own = count_basins(trees, keys, depth_option);
    int32_t *names = name_trees(&seams, trees, keys, own.first_label);
    sb_rename_basins(device, relief, trees->count, names);
    gather_basins(&seams, trees, keys);
    free(names);
    free(keys);
    free(seams.halos);
    free(seams.edges);
    return own;
}
