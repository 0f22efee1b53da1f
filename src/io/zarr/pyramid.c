#include "src/io/zarr/pyramid.h"

#include <stdlib.h>
#include <string.h>

#include "src/base/allocation.h"
#include "src/base/stop.h"
#include "src/base/world.h"
#include "src/io/zarr/output_metadata.h"
#include "src/io/zarr/pyramid_levels.h"

/* A row of a level is made from up to so many rows of the level before, a stretch at a time. */
enum { MOST_ROWS = 4, STRETCH = 2048 };

/* The rows that make one row. Each has `length` elements, of which `step` make one. */
struct rows {
    const char *list[MOST_ROWS];
    int count;
    int64_t length, step;
};

static void subsample(const struct rows *rows, int64_t bytes, char *to)
{
    for (int64_t from = 0; from < rows->length; from += rows->step, to += bytes)
        memcpy(to, rows->list[0] + from * bytes, bytes);
}

/* A double cannot hold these numbers, so they are added exactly. Halves are rounded to even. */
static void average_long_integers(const struct rows *rows, bool is_signed, uint64_t *to)
{
    for (int64_t first = 0; first < rows->length; first += rows->step) {
        int64_t width = sb_min(rows->step, rows->length - first), count = width * rows->count;
        __extension__ __int128 sum = 0;
        for (int row = 0; row < rows->count; row++) {
            const uint64_t *values = (const uint64_t *)rows->list[row] + first;
            for (int64_t i = 0; i < width; i++)
                sum = is_signed ? sum + (int64_t)values[i] : sum + values[i];
        }
        /* The count is a power of two. */
        int64_t rest = (int64_t)(sum & (count - 1));
        uint64_t mean = (uint64_t)((sum - rest) / count);
        *to++ = mean + (2 * rest > count || (2 * rest == count && mean % 2 == 1));
    }
}

/* The terms are scaled before they are added, so that no sum overflows. */
static void average(const struct rows *rows, enum sb_element element, char *to)
{
    int64_t bytes = sb_elements[element].bytes;
    double weight = 1.0 / rows->count, values[STRETCH], sums[STRETCH + 1];
    for (int64_t first = 0; first < rows->length; first += STRETCH) {
        int64_t count = sb_min(STRETCH, rows->length - first);
        int64_t means = sb_ceil_div(count, rows->step);
        memset(sums, 0, sizeof sums);
        for (int row = 0; row < rows->count; row++) {
            sb_cast(element, rows->list[row] + first * bytes, SB_FLOAT64, values, count);
            for (int64_t i = 0; i < count; i++)
                sums[i] += weight * values[i];
        }
        sums[count] = sums[count - 1];
        for (int64_t i = 0; i < means && rows->step == 2; i++)
            values[i] = 0.5 * sums[2 * i] + 0.5 * sums[2 * i + 1];
        sb_cast(SB_FLOAT64, rows->step == 2 ? values : sums, element,
                to + first / rows->step * bytes, means);
    }
}

struct level_builder {
    struct sb_store *store;
    const struct sb_dataset *image;
    const struct sb_pyramid_level *level;
    int from, to;        /* The two arrays. */
    int64_t *from_bytes; /* The size of each shard of the array `from`. */
    int64_t shard;
    char **sources; /* One buffer for each coder. */
};

/* The rows of `source` that make the row at `index` of a chunk. At an odd side there are fewer. */
static struct rows find_rows(const struct level_builder *builder, const struct sb_subarray *source,
                             const char *data, const int64_t *index)
{
    const int64_t *step = builder->level->step;
    int last = source->axes - 1;
    struct rows rows = {.length = source->count[last], .step = step[last]};
    int64_t within[SB_MAX_AXES] = {0}, block[SB_MAX_AXES];
    for (int axis = 0; axis < last; axis++)
        block[axis] = sb_min(step[axis], source->count[axis] - index[axis] * step[axis]);
    do {
        int64_t row = 0;
        for (int axis = 0; axis < last; axis++)
            row = row * source->count[axis] + index[axis] * step[axis] + within[axis];
        rows.list[rows.count++] =
            data + row * rows.length * sb_elements[builder->image->element].bytes;
    } while (sb_next_index(within, block, last));
    return rows;
}

static void reduce(const struct level_builder *builder, const struct sb_subarray *source,
                   const char *data, const struct sb_subarray *region, char *chunk)
{
    const struct sb_shard_grid *grid = &builder->store->arrays[builder->to].grid;
    enum sb_element element = builder->image->element;
    int last = region->axes - 1;
    int64_t index[SB_MAX_AXES] = {0};
    do {
        struct rows rows = find_rows(builder, source, data, index);
        int64_t row = 0;
        for (int axis = 0; axis < last; axis++)
            row = row * grid->chunk[axis] + index[axis];
        char *to = chunk + row * grid->chunk[last] * grid->element_bytes;
        if (builder->image->is_labels)
            subsample(&rows, grid->element_bytes, to);
        else if (element == SB_INT64 || element == SB_UINT64)
            average_long_integers(&rows, element == SB_INT64, (uint64_t *)to);
        else
            average(&rows, element, to);
    } while (sb_next_index(index, region->count, last));
}

static void read_source(const struct level_builder *builder, struct sb_coder *coder,
                        const struct sb_subarray *region, char *to)
{
    struct sb_store *store = builder->store;
    int array = builder->from;
    const struct sb_shard_grid *grid = &store->arrays[array].grid;
    struct sb_subarray chunks = sb_chunks_under(grid, region);
    for (int64_t nth = 0; nth < sb_subarray_size(&chunks); nth++) {
        int64_t chunk = sb_nth_chunk(grid, &chunks, nth), shard = chunk / grid->places;
        struct sb_range bytes = sb_locate_chunk(store, array, chunk, builder->from_bytes[shard]);
        char *name = sb_shard_name(&store->arrays[array], shard);
        if (bytes.count == 0)
            memset(coder->spare, 0, grid->chunk_bytes);
        else if (sb_read_stored(store, store->destination->descriptor, name, bytes, coder->packed))
            sb_unpack_chunk(store, coder, bytes.count, coder->spare, grid->chunk_bytes);
        free(name);
        struct sb_subarray padded = sb_padded_chunk(grid, chunk);
        sb_copy_shared(to, region, coder->spare, &padded, grid->element_bytes);
    }
}

static void make_chunk(void *context, struct sb_coder *coder, int64_t place)
{
    const struct level_builder *builder = context;
    struct sb_store *store = builder->store;
    const struct sb_shard_grid *grid = &store->arrays[builder->to].grid;
    int64_t chunk = builder->shard * grid->places + place;
    struct sb_subarray region = sb_chunk_region(grid, chunk), source = region;
    if (sb_subarray_size(&region) == 0)
        return;
    for (int axis = 0; axis < region.axes; axis++) {
        int64_t step = builder->level->step[axis];
        source.start[axis] *= step;
        source.count[axis] =
            sb_min(region.count[axis] * step,
                   store->arrays[builder->from].grid.shape.length[axis] - source.start[axis]);
    }
    char **data = &builder->sources[coder - store->coders];
    *data = *data ? *data : sb_allocate(SB_SOURCE_BYTES);
    read_source(builder, coder, &source, *data);
    memset(coder->chunk, 0, grid->chunk_bytes);
    reduce(builder, &source, *data, &region, coder->chunk);
    sb_store_chunk(store, coder, builder->to, chunk, coder->chunk, sb_subarray_size(&region));
}

/* Collective. Returns the size of each sealed shard, to be freed. The sizes tell a shard of zeros,
 * which has no file, from a shard whose file has vanished. */
static int64_t *gather_shard_sizes(const struct sb_stored_array *array)
{
    int64_t *bytes = sb_allocate(array->grid.shards * (int64_t)sizeof *bytes);
    for (int64_t shard = 0; shard < array->grid.shards; shard++)
        bytes[shard] = array->shards[shard].bytes;
    sb_sum_over_all(bytes, array->grid.shards);
    return bytes;
}

/* The ranks take whole shards in turn. */
static void make_level(struct level_builder *builder, int64_t threads)
{
    struct sb_store *store = builder->store;
    const struct sb_stored_array *array = &store->arrays[builder->to];
    builder->from_bytes = gather_shard_sizes(&store->arrays[builder->from]);
    builder->sources = sb_allocate(store->coder_count * (int64_t)sizeof *builder->sources);
    for (builder->shard = sb_world()->rank;
         builder->shard < array->grid.shards && !sb_is_asked_to_stop();
         builder->shard += sb_world()->ranks) {
        array->shards[builder->shard].state = SB_OWNED;
        sb_run_coders(store, array->grid.places, threads, SB_LARGEST_CHUNK, make_chunk, builder);
        sb_seal_shard(store, builder->to, builder->shard);
    }
    for (int i = 0; i < store->coder_count; i++)
        free(builder->sources[i]);
    free(builder->sources);
    free(builder->from_bytes);
    sb_sync_files(store, false);
}

void sb_write_pyramid(struct sb_store *store, const struct sb_dataset *image, int64_t buffer_bytes)
{
    int64_t threads = (buffer_bytes - store->coder_count * SB_CODER_BYTES) / SB_SOURCE_BYTES;
    struct sb_pyramid_level level = sb_finest_level(image);
    struct level_builder builder = {store, image, &level};
    for (int number = 1; sb_next_level(image, &level); number++) {
        struct sb_text name = {""};
        sb_append(&name, "%d", number);
        struct sb_dataset coarser = *image;
        coarser.name = name.text;
        coarser.shape = level.shape;
        builder.from = builder.to;
        builder.to = sb_add_array(store, &coarser);
        sb_require_written(store);
        make_level(&builder, threads);
        sb_require_written(store);
        sb_stop_if_asked();
    }
    /* A shard may also vanish after it has been read, and readers would take it for zeros. */
    for (int array = 0; array < store->count; array++)
        sb_check_own_shards(store, array);
    sb_require_written(store);
    sb_set_node_value(store, "/", "ome", sb_describe_ome_image(image));
}
