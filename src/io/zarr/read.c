#include "src/io/zarr/read.h"

#include <stdatomic.h>
#include <stdlib.h>

#include "src/base/allocation.h"
#include "src/base/failure.h"
#include "src/base/tasks.h"
#include "src/io/base/slice.h"
#include "src/io/zarr/chunks.h"
#include "src/io/zarr/scatter.h"

enum { BATCH = 512 };

struct worker {
    struct sb_zarr_decoder decoder;
    double *sums; /* For a mean. */
};

struct sb_zarr_reader {
    const struct sb_zarr_layout *layout;
    struct sb_zarr_chunks *chunks;
    int mean_axis;

    /* A tile is a decoded chunk, or the mean of a row of them. Its strides are in elements. */
    enum sb_element element;
    int64_t tile_size, tile_strides[SB_MAX_AXES];

    int worker_count;
    struct worker *workers;
};

/* The chunks of a region are numbered file by file, so that a shard is read while its index is at
 * hand. Each file gets as many numbers as the fullest one needs. */
struct reading {
    struct sb_zarr_reader *reader;
    const struct sb_subarray *region;
    const int64_t *strides;
    char *elements;
    int64_t files[SB_MAX_AXES], chunks[SB_MAX_AXES]; /* Along each axis. */
    int64_t numbers_per_file, numbers;
    _Atomic int64_t next;
};

struct sb_zarr_reader *sb_zarr_open_reader(const struct sb_zarr_layout *layout, const char *folder,
                                           int mean_axis)
{
    struct sb_zarr_reader *reader = sb_allocate(sizeof *reader);
    enum sb_element element =
        mean_axis < 0 ? layout->element : sb_element_of(sb_number_of(layout->element));
    *reader = (struct sb_zarr_reader){layout, sb_zarr_open_chunks(layout, folder), mean_axis,
                                      element, .tile_size = 1};
    for (int i = layout->shape.axes - 1; i >= 0; i--) {
        int axis = layout->order[i];
        reader->tile_strides[axis] = reader->tile_size;
        reader->tile_size *= axis == mean_axis ? 1 : layout->chunk[axis];
    }
    return reader;
}

static void free_workers(struct sb_zarr_reader *reader)
{
    for (int i = 0; i < reader->worker_count; i++) {
        sb_zarr_free_decoder(&reader->workers[i].decoder);
        free(reader->workers[i].sums);
    }
    free(reader->workers);
}

void sb_zarr_close_reader(struct sb_zarr_reader *reader)
{
    free_workers(reader);
    sb_zarr_close_chunks(reader->chunks);
    free(reader);
}

enum sb_element sb_zarr_read_element(const struct sb_zarr_reader *reader)
{
    return reader->element;
}

static struct sb_number wide_number(const struct sb_zarr_reader *reader)
{
    return (struct sb_number){SB_DOUBLE, sb_number_of(reader->element).is_complex};
}

static int64_t sums_bytes(const struct sb_zarr_reader *reader)
{
    return reader->mean_axis < 0 ? 0 : reader->tile_size * sb_number_bytes(wide_number(reader));
}

int64_t sb_zarr_thread_bytes(const struct sb_zarr_reader *reader)
{
    return sb_zarr_decoder_bytes(reader->layout) + sums_bytes(reader);
}

/* Adds `count` stored elements to as many sums. NULL stands for fill values. */
static void add_run(const struct sb_zarr_reader *reader, const char *from, int64_t count,
                    double *sums)
{
    enum sb_element stored = reader->layout->element;
    struct sb_number wide = wide_number(reader);
    int parts = wide.is_complex ? 2 : 1;
    double values[2 * BATCH];
    for (int64_t i = 0; !from && i < sb_min(BATCH, count); i++)
        sb_convert(stored, reader->layout->fill, wide, values + i * parts, 1);
    for (int64_t first = 0; first < count; first += BATCH) {
        int64_t some = sb_min(BATCH, count - first);
        if (from)
            sb_convert(stored, from + first * sb_elements[stored].bytes, wide, values, some);
        for (int64_t i = 0; i < some * parts; i++)
            sums[first * parts + i] += values[i];
    }
}

/* Divides the sums, and narrows them in place. */
static void finish_mean(const struct sb_zarr_reader *reader, double *sums)
{
    struct sb_number wide = wide_number(reader);
    int parts = wide.is_complex ? 2 : 1;
    double means[2 * BATCH], terms = (double)reader->layout->shape.length[reader->mean_axis];
    for (int64_t first = 0; first < reader->tile_size; first += BATCH) {
        int64_t some = sb_min(BATCH, reader->tile_size - first);
        for (int64_t i = 0; i < some * parts; i++)
            means[i] = sums[first * parts + i] / terms;
        sb_cast(sb_element_of(wide), means, reader->element,
                (char *)sums + first * sb_elements[reader->element].bytes, some);
    }
}

static const char *load_mean(const struct sb_zarr_reader *reader, struct worker *worker,
                             int64_t *place)
{
    const struct sb_zarr_layout *layout = reader->layout;
    int axis = reader->mean_axis, parts = wide_number(reader).is_complex ? 2 : 1;
    int64_t length = layout->chunk[axis], run = reader->tile_strides[axis];
    int64_t bytes = sb_elements[layout->element].bytes;
    if (!worker->sums)
        worker->sums = sb_reallocate(NULL, sums_bytes(reader));
    memset(worker->sums, 0, sums_bytes(reader));

    const char *chunk = NULL;
    for (int64_t term = 0; term < layout->shape.length[axis]; term++) {
        place[axis] = term / length;
        if (term % length == 0)
            chunk = sb_zarr_load_chunk(reader->chunks, &worker->decoder, place, NULL);
        for (int64_t first = 0; first < reader->tile_size; first += run) {
            int64_t offset = (first * length + term % length * run) * bytes;
            add_run(reader, chunk ? chunk + offset : NULL, run, worker->sums + first * parts);
        }
    }
    finish_mean(reader, worker->sums);
    return (const char *)worker->sums;
}

/* An axis is cut into tiles of `length`. A step longer than that passes over some. */
static int64_t count_touched(struct sb_slice slice, int64_t length)
{
    return sb_min(slice.count, sb_tiles_under(slice, length).count);
}

/* The indices of `slice` in the nth tile that it touches. There are none after the last. */
static struct sb_slice part_in_tile(struct sb_slice slice, int64_t length, int64_t nth)
{
    if (nth >= count_touched(slice, length))
        return (struct sb_slice){slice.start, slice.step, 0};
    int64_t inside = slice.start + nth * sb_max(slice.step, length);
    struct sb_range part =
        sb_slice_within(slice, (struct sb_range){inside - inside % length, length});
    return (struct sb_slice){sb_slice_at(slice, part.first), slice.step, part.count};
}

static void read_chunk(const struct reading *reading, struct worker *worker, int64_t number)
{
    const struct sb_zarr_reader *reader = reading->reader;
    const struct sb_zarr_layout *layout = reader->layout;
    int bytes = sb_elements[reader->element].bytes;
    struct sb_zarr_scatter scatter = {layout->shape.axes, bytes};
    int64_t file = number / reading->numbers_per_file, chunk = number % reading->numbers_per_file;
    int64_t place[SB_MAX_AXES] = {0}, skipped = 0;
    char *to = reading->elements;
    bool lies_as_stored = true;
    for (int axis = scatter.axes - 1; axis >= 0; axis--) {
        struct sb_slice all = sb_slice_of(reading->region, axis);
        int64_t length = layout->chunk[axis], stride = reader->tile_strides[axis] * bytes;
        struct sb_slice in_file =
            part_in_tile(all, length * layout->chunks_per_file[axis], file % reading->files[axis]);
        struct sb_slice part = part_in_tile(in_file, length, chunk % reading->chunks[axis]);
        if (part.count == 0)
            return;
        file /= reading->files[axis];
        chunk /= reading->chunks[axis];

        place[axis] = part.start / length;
        skipped += part.start % length * stride;
        to += (part.start - all.start) / all.step * reading->strides[axis];
        scatter.count[axis] = part.count;
        scatter.from[axis] = part.count > 1 ? part.step * stride : 0;
        scatter.to[axis] = reading->strides[axis];
        lies_as_stored &= part.count == length && (length == 1 || scatter.to[axis] == stride);
    }

    const char *tile = reader->mean_axis >= 0
                           ? load_mean(reader, worker, place)
                           : sb_zarr_load_chunk(reader->chunks, &worker->decoder, place,
                                                lies_as_stored ? to : NULL);
    if (!tile)
        memset(scatter.from, 0, sizeof scatter.from);
    if (tile != to)
        sb_zarr_scatter(&scatter, tile ? tile + skipped : layout->fill, to);
}

struct turn {
    struct reading *reading;
    struct worker *worker;
};

static void read_chunks(void *context)
{
    const struct turn *turn = context;
    struct reading *reading = turn->reading;
    for (int64_t number = reading->next++; number < reading->numbers; number = reading->next++)
        read_chunk(reading, turn->worker, number);
}

/* A refusal stops the other workers too. */
static void run_worker(void *context, int64_t index)
{
    struct reading *reading = context;
    struct sb_failure failure;
    if (sb_try(read_chunks, &(struct turn){reading, &reading->reader->workers[index]}, &failure))
        return;
    reading->next = reading->numbers;
    sb_fail(&failure);
}

void sb_zarr_read(struct sb_zarr_reader *reader, int threads, const struct sb_subarray *region,
                  const int64_t *strides, void *elements)
{
    const struct sb_zarr_layout *layout = reader->layout;
    if (reader->worker_count < threads) {
        free_workers(reader);
        reader->workers = sb_allocate(threads * (int64_t)sizeof *reader->workers);
        reader->worker_count = threads;
    }
    struct reading reading = {reader, region, strides, elements};
    for (int axis = 0; axis < region->axes; axis++) {
        struct sb_slice slice = sb_slice_of(region, axis);
        int64_t length = layout->chunk[axis], file_length = length * layout->chunks_per_file[axis];
        reading.files[axis] = count_touched(slice, file_length);
        reading.chunks[axis] = sb_min(sb_ceil_div(file_length, sb_max(length, slice.step)),
                                      count_touched(slice, length));
    }
    reading.numbers_per_file = sb_product(reading.chunks, region->axes);
    reading.numbers = sb_product(reading.files, region->axes) * reading.numbers_per_file;
    sb_run_tasks(sb_min(threads, reading.numbers), run_worker, &reading);
}
