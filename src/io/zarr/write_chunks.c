#include "src/io/zarr/write_chunks.h"

#include <stdlib.h>
#include <string.h>

#include "src/base/allocation.h"
#include "src/base/error.h"
#include "src/base/world.h"

enum { MOST_CUTS = 256 };

/* A thread is worth waking for so many bytes. */
#define BYTES_FOR_A_THREAD (128 * SB_KIB)

/* A padded chunk, with zeros where nothing has been written. */
struct gathered {
    int array;
    int64_t chunk;
    int64_t elements, missing;
    char *data;
};

struct sb_gathering {
    struct gathered *list; /* The oldest first. */
    int count, capacity;
    char **idle; /* Buffers of SB_LARGEST_CHUNK bytes, which spare the page faults of new ones. */
    int idle_count;
};

struct sb_gathering *sb_new_gathering(int64_t bytes)
{
    struct sb_gathering *gathering = sb_allocate(sizeof *gathering);
    gathering->capacity = (int)sb_max(1, bytes / SB_LARGEST_CHUNK);
    gathering->list = sb_allocate(gathering->capacity * (int64_t)sizeof *gathering->list);
    gathering->idle = sb_allocate(gathering->capacity * (int64_t)sizeof *gathering->idle);
    return gathering;
}

static void free_idle(struct sb_gathering *gathering)
{
    while (gathering->idle_count > 0)
        free(gathering->idle[--gathering->idle_count]);
}

void sb_free_gathering(struct sb_gathering *gathering)
{
    for (int i = 0; i < gathering->count; i++)
        free(gathering->list[i].data);
    free_idle(gathering);
    free(gathering->list);
    free(gathering->idle);
    free(gathering);
}

struct flush {
    struct sb_store *store;
    struct gathered *list;
};

static void store_one(void *context, struct sb_coder *coder, int64_t index)
{
    const struct flush *flush = context;
    const struct gathered *gathered = &flush->list[index];
    sb_store_chunk(flush->store, coder, gathered->array, gathered->chunk, gathered->data,
                   gathered->elements);
}

/* Stores the chunks that are whole, and the oldest `fragments` of the others. */
static void store_some(struct sb_store *store, int fragments)
{
    struct sb_gathering *gathering = store->gathering;
    struct gathered *list = sb_allocate(gathering->count * (int64_t)sizeof *list);
    int count = 0, staying = 0;
    int64_t largest = 0;
    for (int i = 0; i < gathering->count; i++) {
        struct gathered gathered = gathering->list[i];
        if (gathered.missing > 0 && fragments-- <= 0) {
            gathering->list[staying++] = gathered;
            continue;
        }
        list[count++] = gathered;
        largest = sb_max(largest, store->arrays[gathered.array].grid.chunk_bytes);
    }
    gathering->count = staying;
    sb_run_coders(store, count, count, largest, store_one, &(struct flush){store, list});
    for (int i = 0; i < count; i++) {
        int64_t places = store->arrays[list[i].array].grid.places;
        sb_seal_if_full(store, list[i].array, list[i].chunk / places);
        gathering->idle[gathering->idle_count++] = list[i].data;
    }
    free(list);
}

void sb_store_gathered(struct sb_store *store)
{
    store_some(store, store->gathering->count);
    free_idle(store->gathering);
}

static int count_whole(const struct sb_gathering *gathering)
{
    int count = 0;
    for (int i = 0; i < gathering->count; i++)
        count += gathering->list[i].missing == 0;
    return count;
}

/* The part of a region that lies in one chunk. */
struct cut {
    int64_t chunk, elements;
    char *buffer; /* Where it is gathered, or NULL if it is a whole chunk that is stored at once. */
    bool is_first; /* The buffer is yet to be cleared. */
};

struct cutting {
    struct sb_store *store;
    int array;
    const struct sb_subarray *region;
    const void *data;
    struct cut cuts[MOST_CUTS];
    int count;
};

static void handle_cut(void *context, struct sb_coder *coder, int64_t index)
{
    const struct cutting *cutting = context;
    const struct cut *cut = &cutting->cuts[index];
    const struct sb_shard_grid *grid = &cutting->store->arrays[cutting->array].grid;
    struct sb_subarray padded = sb_padded_chunk(grid, cut->chunk);
    char *to = cut->buffer ? cut->buffer : coder->chunk;
    if ((cut->is_first || !cut->buffer) && cut->elements < sb_subarray_size(&padded))
        memset(to, 0, grid->chunk_bytes);
    sb_copy_shared(to, &padded, cutting->data, cutting->region, grid->element_bytes);
    if (!cut->buffer)
        sb_store_chunk(cutting->store, coder, cutting->array, cut->chunk, to, cut->elements);
}

static void handle_cuts(struct cutting *cutting)
{
    struct sb_store *store = cutting->store;
    const struct sb_shard_grid *grid = &store->arrays[cutting->array].grid;
    int64_t bytes = 0;
    for (int i = 0; i < cutting->count; i++)
        bytes += cutting->cuts[i].elements * grid->element_bytes;
    sb_run_coders(store, cutting->count, bytes / BYTES_FOR_A_THREAD, grid->chunk_bytes, handle_cut,
                  cutting);
    for (int i = 0; i < cutting->count; i++)
        sb_seal_if_full(store, cutting->array, cutting->cuts[i].chunk / grid->places);
    cutting->count = 0;
}

static struct gathered *find_gathered(struct sb_gathering *gathering, int array, int64_t chunk)
{
    for (int i = gathering->count - 1; i >= 0; i--) {
        if (gathering->list[i].array == array && gathering->list[i].chunk == chunk)
            return &gathering->list[i];
    }
    return NULL;
}

static struct gathered *begin_gathering(struct cutting *cutting, int64_t chunk, int64_t elements)
{
    struct sb_store *store = cutting->store;
    struct sb_gathering *gathering = store->gathering;
    if (gathering->count == gathering->capacity) {
        handle_cuts(cutting);
        /* Several chunks go together, so that the threads have work to share. */
        int together = (int)sb_clamp(gathering->capacity / 4, 1, store->coder_count);
        store_some(store, count_whole(gathering) > 0 ? 0 : together);
    }
    int64_t bytes = sb_max(SB_LARGEST_CHUNK, store->arrays[cutting->array].grid.chunk_bytes);
    char *idle = gathering->idle_count > 0 ? gathering->idle[--gathering->idle_count] : NULL;
    gathering->list[gathering->count] =
        (struct gathered){cutting->array, chunk, 0, elements, sb_reallocate(idle, bytes)};
    return &gathering->list[gathering->count++];
}

/* Exactly one rank of a run finds this true of a shard. */
static bool claims_shard(const struct sb_shard_grid *grid, int64_t chunk,
                         const struct sb_subarray *whole, const struct sb_subarray *part)
{
    if (sb_world()->ranks == 1)
        return true;
    for (int axis = 0; axis < whole->axes; axis++) {
        if (part->start[axis] + part->count[axis] != whole->start[axis] + whole->count[axis])
            return false;
    }
    return chunk == sb_anchor_chunk(grid, chunk / grid->places);
}

static void add_cut(struct cutting *cutting, int64_t chunk, bool fills_threads)
{
    struct sb_store *store = cutting->store;
    const struct sb_stored_array *array = &store->arrays[cutting->array];
    struct sb_growing_file *shard = &array->shards[chunk / array->grid.places];
    if (shard->state == SB_SEALED_EARLIER)
        return;
    struct sb_subarray whole = sb_chunk_region(&array->grid, chunk);
    struct sb_subarray part = sb_shared_region(&whole, cutting->region);
    if (shard->state == SB_NOT_OWNED && claims_shard(&array->grid, chunk, &whole, &part))
        shard->state = SB_OWNED;

    struct cut cut = {chunk, sb_subarray_size(&part)};
    struct gathered *gathered = find_gathered(store->gathering, cutting->array, chunk);
    if (shard->state == SB_SEALED || (gathered && gathered->missing < cut.elements))
        sb_fault("%s: elements of /%s are written twice", store->destination->path, array->name);
    cut.is_first = !gathered;
    if (!gathered && (cut.elements < sb_subarray_size(&whole) || !fills_threads))
        gathered = begin_gathering(cutting, chunk, sb_subarray_size(&whole));
    if (gathered) {
        gathered->elements += cut.elements;
        gathered->missing -= cut.elements;
        cut.buffer = gathered->data;
    }
    cutting->cuts[cutting->count++] = cut;
}

/* Whole chunks wait too, until there is one for each thread. */
void sb_write_chunks(struct sb_store *store, int array, const struct sb_subarray *region,
                     const void *data)
{
    const struct sb_shard_grid *grid = &store->arrays[array].grid;
    struct sb_subarray chunks = sb_chunks_under(grid, region);
    int64_t count = sb_subarray_size(&chunks);
    struct cutting cutting = {store, array, region, data};
    for (int64_t nth = 0; nth < count && !store->failure; nth++) {
        add_cut(&cutting, sb_nth_chunk(grid, &chunks, nth), count >= store->coder_count);
        if (cutting.count == MOST_CUTS || nth == count - 1)
            handle_cuts(&cutting);
    }
    if (count_whole(store->gathering) >= store->coder_count)
        store_some(store, 0);
}
