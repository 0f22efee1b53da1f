#include "src/io/hdf5/chunks.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <zlib.h>

#include "src/base/allocation.h"
#include "src/base/error.h"
#include "src/base/tasks.h"
#include "src/io/base/inflate.h"
#include "src/io/base/main_thread.h"
#include "src/io/base/slice.h"

/* A batch has a chunk for each decoder, and beyond that stays within these and its region. */
enum { BATCH_CHUNKS = 16384, BATCH_BYTES = 64 * SB_MIB };

struct sb_stored_chunk {
    int64_t number; /* Among those that the region touches. */
    struct sb_range bytes;
};

struct reading {
    struct sb_inflater *inflater;
    const struct sb_array_file *file;
    const struct sb_subarray *region;
    char *elements;
    int64_t chunk_bytes;
    int64_t touched[SB_MAX_AXES], chunks; /* Along each axis, and in all. */
    int64_t fetched, in_batch;
    _Atomic int64_t taken; /* Of the batch, by the decoders. */
};

/* A chunk's first element in the dataset, and the part of the region that it holds. */
struct place {
    int64_t corner[SB_MAX_AXES];
    struct sb_range part[SB_MAX_AXES];
};

static bool has_filter(hid_t creation, int index, H5Z_filter_t filter, unsigned *first_value)
{
    size_t values = first_value != NULL;
    return index < H5Pget_nfilters(creation) &&
           H5Pget_filter2(creation, index, NULL, &values, first_value, 0, NULL, NULL) == filter;
}

bool sb_suits_inflater(hid_t creation, int64_t element_bytes, bool *shuffled)
{
    unsigned options = 0, planes = 0;
    if (H5Pget_chunk_opts(creation, &options) < 0 || options & H5D_CHUNK_DONT_FILTER_PARTIAL_CHUNKS)
        return false;
    int deflate = has_filter(creation, 0, H5Z_FILTER_SHUFFLE, &planes) && planes == element_bytes;
    *shuffled = deflate > 0 && planes > 1;
    return has_filter(creation, deflate, H5Z_FILTER_DEFLATE, NULL) &&
           H5Pget_nfilters(creation) == deflate + 1;
}

static void locate(const struct reading *reading, int64_t number, struct place *place)
{
    for (int axis = reading->region->axes - 1; axis >= 0; number /= reading->touched[axis--]) {
        struct sb_slice slice = sb_slice_of(reading->region, axis);
        int64_t length = reading->file->chunk[axis];
        /* A step longer than a chunk passes over some. */
        int64_t inside = slice.start + number % reading->touched[axis] * sb_max(slice.step, length);
        struct sb_range chunk = {inside - inside % length, length};
        place->corner[axis] = chunk.first;
        place->part[axis] = sb_slice_within(slice, chunk);
    }
}

/* Puts a chunk's bytes at `offset` in the inflater's store, and returns how many they are. 0 for
 * one that is unwritten, has skipped a filter, or is otherwise unusual. */
static int64_t fetch_chunk(const struct reading *reading, const struct place *place, int64_t offset)
{
    struct sb_inflater *inflater = reading->inflater;
    hid_t dataset = inflater->array.dataset;
    hsize_t corner[SB_MAX_AXES] = {0}, bytes = 0;
    for (int axis = 0; axis < reading->region->axes; axis++)
        corner[axis] = place->corner[axis];
    if (H5Dget_chunk_storage_size(dataset, corner, &bytes) < 0 || bytes == 0 ||
        bytes > compressBound(reading->chunk_bytes))
        return 0;
    if (offset + (int64_t)bytes > inflater->stored_room) {
        inflater->stored_room = offset + (int64_t)bytes + offset / 8;
        inflater->stored = sb_reallocate(inflater->stored, inflater->stored_room);
    }
    uint32_t skipped_filters = 0;
    char *to = inflater->stored + offset;
#if H5_VERSION_GE(2, 0, 0)
    herr_t status =
        H5Dread_chunk2(dataset, H5P_DEFAULT, corner, &skipped_filters, to, &(size_t){bytes});
#else
    herr_t status = H5Dread_chunk(dataset, H5P_DEFAULT, corner, &skipped_filters, to);
#endif
    return status < 0 || skipped_filters ? 0 : (int64_t)bytes;
}

static void fetch_batch(void *context)
{
    struct reading *reading = context;
    int64_t region_bytes =
        sb_subarray_size(reading->region) * sb_elements[reading->file->element].bytes;
    int64_t bytes = 0, most_bytes = sb_min(BATCH_BYTES, region_bytes) - reading->chunk_bytes;
    reading->in_batch = 0;
    while (reading->fetched < reading->chunks && reading->in_batch < BATCH_CHUNKS &&
           (reading->in_batch < reading->file->decoders || bytes <= most_bytes)) {
        struct place place = {0};
        locate(reading, reading->fetched, &place);
        struct sb_stored_chunk chunk = {reading->fetched++,
                                        {bytes, fetch_chunk(reading, &place, bytes)}};
        if (chunk.bytes.count > 0)
            reading->inflater->batch[reading->in_batch++] = chunk;
        else
            sb_hdf5_read_part(&reading->inflater->array, reading->region, place.part,
                              reading->elements);
        bytes += chunk.bytes.count;
    }
}

/* Byte b of element i is at `from[i * apart + b * plane]`. */
static inline void gather_as(int64_t bytes, const char *restrict from, int64_t apart, int64_t plane,
                             int64_t count, char *restrict to)
{
    for (int64_t i = 0; i < count; i++) {
        for (int64_t b = 0; b < bytes; b++)
            to[i * bytes + b] = from[i * apart + b * plane];
    }
}

/* Copies some elements of an inflated chunk. The usual sizes get a vector loop each. */
static void pick_row(const struct reading *reading, const char *chunk, struct sb_slice row,
                     char *to)
{
    int64_t bytes = sb_elements[reading->file->element].bytes;
    int64_t plane = reading->chunk_bytes / bytes;
    if (!reading->inflater->shuffled && row.step == 1)
        memcpy(to, chunk + row.start * bytes, row.count * bytes);
    else if (!reading->inflater->shuffled)
        gather_as(bytes, chunk + row.start * bytes, row.step * bytes, 1, row.count, to);
    else if (row.step == 1 && bytes == 2)
        gather_as(2, chunk + row.start, 1, plane, row.count, to);
    else if (row.step == 1 && bytes == 4)
        gather_as(4, chunk + row.start, 1, plane, row.count, to);
    else if (row.step == 1 && bytes == 8)
        gather_as(8, chunk + row.start, 1, plane, row.count, to);
    else
        gather_as(bytes, chunk + row.start, row.step, plane, row.count, to);
    if (reading->inflater->swapped)
        sb_swap_bytes(reading->file->element, to, row.count);
}

static void pick_part(const struct reading *reading, const struct place *place, const char *chunk)
{
    const struct sb_subarray *region = reading->region;
    int last = region->axes - 1;
    int64_t counts[SB_MAX_AXES] = {0}, index[SB_MAX_AXES] = {0};
    for (int axis = 0; axis <= last; axis++)
        counts[axis] = place->part[axis].count;
    do {
        int64_t from = 0, to = 0;
        for (int axis = 0; axis <= last; axis++) {
            int64_t in_region = place->part[axis].first + index[axis];
            int64_t in_file = sb_slice_at(sb_slice_of(region, axis), in_region);
            from = from * reading->file->chunk[axis] + in_file - place->corner[axis];
            to = to * region->count[axis] + in_region;
        }
        pick_row(reading, chunk, (struct sb_slice){from, region->step[last], counts[last]},
                 reading->elements + to * sb_elements[reading->file->element].bytes);
    } while (sb_next_index(index, counts, last));
}

static void run_decoder(void *context, int64_t decoder)
{
    struct reading *reading = context;
    const struct sb_inflater *inflater = reading->inflater;
    char *inflated = inflater->inflated + decoder * reading->chunk_bytes;
    for (int64_t i = reading->taken++; i < reading->in_batch; i = reading->taken++) {
        struct sb_stored_chunk chunk = inflater->batch[i];
        struct place place = {0};
        locate(reading, chunk.number, &place);
        if (!sb_inflate(inflater->stored + chunk.bytes.first, chunk.bytes.count, inflated,
                        reading->chunk_bytes))
            sb_refuse("%s: is damaged: the chunk at %s cannot be decompressed", reading->file->name,
                      sb_index_text(reading->file, place.corner).text);
        pick_part(reading, &place, inflated);
    }
}

void sb_inflate_region(struct sb_inflater *inflater, const struct sb_subarray *region,
                       void *elements)
{
    const struct sb_array_file *file = inflater->array.file;
    struct reading reading = {inflater, file, region, elements,
                              sb_chunk_elements(file) * sb_elements[file->element].bytes};
    for (int axis = 0; axis < region->axes; axis++)
        reading.touched[axis] =
            sb_min(region->count[axis],
                   sb_tiles_under(sb_slice_of(region, axis), file->chunk[axis]).count);
    reading.chunks = sb_product(reading.touched, region->axes);
    if (!inflater->batch) {
        inflater->batch = sb_reallocate(NULL, BATCH_CHUNKS * (int64_t)sizeof *inflater->batch);
        inflater->inflated = sb_reallocate(NULL, file->decoders * reading.chunk_bytes);
    }
    while (reading.fetched < reading.chunks) {
        sb_on_main_thread((struct sb_main_thread_call){fetch_batch, &reading});
        reading.taken = 0;
        sb_run_tasks(sb_min(file->decoders, reading.in_batch), run_decoder, &reading);
    }
}

void sb_free_inflater(struct sb_inflater *inflater)
{
    free(inflater->batch);
    free(inflater->stored);
    free(inflater->inflated);
    *inflater = (struct sb_inflater){inflater->array, inflater->swapped, inflater->shuffled};
}
