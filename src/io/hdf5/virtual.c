#include "src/io/hdf5/virtual.h"

#include <stdlib.h>

#include "src/base/allocation.h"
#include "src/base/error.h"
#include "src/io/base/raw.h"
#include "src/io/base/slice.h"
#include "src/io/hdf5/dataset.h"
#include "src/io/hdf5/read.h"

enum { OPEN_SOURCES = 64, SCRATCH_BYTES = 4 * SB_MIB };

struct piece {
    const char *path, *dataset;
    int64_t source_axes;
    const struct sb_slice *to, *from;
};

struct source {
    const char *path, *dataset_name;
    struct sb_array_file file;
    hid_t dataset;
    struct sb_hdf5_reader *reader;
};

struct sb_virtual_reader {
    const struct sb_array_file *file;
    hid_t type;
    const void *fill;
    struct piece *pieces;
    int64_t piece_count, opened;
    struct source sources[OPEN_SOURCES], *last;
};

static void pack_region(struct sb_pack *pack, const struct sb_subarray *region)
{
    for (int axis = 0; axis < region->axes; axis++) {
        struct sb_slice slice = sb_slice_of(region, axis);
        sb_pack(pack, &slice, sizeof slice);
    }
}

void sb_pack_piece(struct sb_pack *pieces, const char *path, const char *dataset,
                   const struct sb_subarray *to, const struct sb_subarray *from)
{
    sb_pack_text(pieces, path);
    sb_pack_text(pieces, dataset);
    sb_pack(pieces, &(int64_t){from->axes}, sizeof(int64_t));
    pack_region(pieces, to);
    pack_region(pieces, from);
}

static struct piece unpack_piece(struct sb_cursor *pieces, int axes)
{
    struct piece piece = {.path = sb_unpack_text(pieces)};
    piece.dataset = sb_unpack_text(pieces);
    piece.source_axes = *(const int64_t *)sb_unpack(pieces, sizeof(int64_t));
    piece.to = sb_unpack(pieces, axes * (int64_t)sizeof *piece.to);
    piece.from = sb_unpack(pieces, piece.source_axes * (int64_t)sizeof *piece.from);
    return piece;
}

void sb_map_lengths(const struct sb_subarray *from, const int64_t *lengths,
                    const struct sb_subarray *to, int64_t *mapped)
{
    for (int axis = 0, other = 0; axis < to->axes; axis++) {
        while (other < from->axes && from->count[other] == 1)
            other++;
        mapped[axis] = to->count[axis] == 1 ? 1 : lengths[other++];
    }
}

struct sb_virtual_reader *sb_virtual_reader_new(const struct sb_array_file *file, hid_t type,
                                                const void *fill, struct sb_cursor pieces)
{
    struct sb_virtual_reader *reader = sb_allocate(sizeof *reader);
    *reader = (struct sb_virtual_reader){file, type, fill};
    while (sb_has_more(&pieces)) {
        reader->pieces = sb_grow(reader->pieces, reader->piece_count, sizeof *reader->pieces);
        reader->pieces[reader->piece_count++] = unpack_piece(&pieces, file->shape.axes);
    }
    return reader;
}

static void close_source(struct source *source)
{
    if (source->reader) {
        sb_hdf5_reader_close(source->reader);
        H5Dclose(source->dataset);
    }
    free(source->file.name);
    *source = (struct source){0};
}

void sb_virtual_reader_close(struct sb_virtual_reader *reader)
{
    for (int i = 0; i < OPEN_SOURCES; i++)
        close_source(&reader->sources[i]);
    free(reader->pieces);
    free(reader);
}

static void open_source(const struct sb_virtual_reader *reader, const struct piece *piece,
                        struct source *source)
{
    struct sb_array_file *file = &source->file;
    const char *name = piece->dataset;
    file->name = sb_format("%s:%s%s", piece->path, name[0] == '/' ? "" : "/", name);
    struct sb_text reason = {""};
    hid_t handle = sb_hdf5_open(piece->path);
    source->dataset = sb_hdf5_open_dataset(handle, name, NULL, &reason);
    H5Fclose(handle); /* It stays open for as long as the dataset does. */
    if (source->dataset < 0)
        sb_refuse("%s: %s", file->name, reason.text);

    hid_t space = H5Dget_space(source->dataset);
    file->shape = sb_hdf5_shape(space);
    H5Sclose(space);
    file->element = reader->file->element;
    source->path = piece->path;
    source->dataset_name = name;
    source->reader = sb_hdf5_reader_new(file, source->dataset, reader->type);
    if (file->decoders > 0)
        file->decoders = (int)sb_max(1, reader->file->decoders);
}

static bool is_source_of(const struct source *source, const struct piece *piece)
{
    return source->reader && strcmp(source->path, piece->path) == 0 &&
           strcmp(source->dataset_name, piece->dataset) == 0;
}

/* The latest few stay open, and only the one in use keeps its buffers. */
static struct source *source_of(struct sb_virtual_reader *reader, const struct piece *piece)
{
    struct source *source = NULL;
    for (int i = 0; i < OPEN_SOURCES && !source; i++)
        source = is_source_of(&reader->sources[i], piece) ? &reader->sources[i] : NULL;
    if (reader->last && reader->last != source)
        sb_hdf5_reader_free_buffers(reader->last->reader);
    if (!source) {
        source = &reader->sources[reader->opened++ % OPEN_SOURCES];
        close_source(source);
        open_source(reader, piece, source);
    }
    return reader->last = source;
}

/* The indices that two slices have in common, by their places in each. */
static bool intersect(struct sb_slice a, struct sb_slice b, struct sb_slice *in_a,
                      struct sb_slice *in_b)
{
    struct sb_range span = {b.start, (b.count - 1) * b.step + 1};
    struct sb_range part = sb_slice_within(a, span);
    int64_t divisor = sb_common_divisor(a.step, b.step), period = sb_max(1, b.step / divisor);
    int64_t first = part.first, end = part.first + part.count;
    int64_t last_try = sb_min(end, first + period);
    while (first < last_try && (sb_slice_at(a, first) - b.start) % b.step != 0)
        first++;
    if (first == last_try)
        return false;
    int64_t count = sb_ceil_div(end - first, period);
    *in_a = (struct sb_slice){first, period, count};
    *in_b = (struct sb_slice){(sb_slice_at(a, first) - b.start) / b.step, a.step / divisor, count};
    return true;
}

/* What a piece and a region have in common, by its places in each. */
struct overlap {
    const struct piece *piece;
    const struct sb_subarray *region;
    struct sb_slice in_region[SB_MAX_AXES], in_piece[SB_MAX_AXES];
};

static struct sb_subarray region_in_source(const struct overlap *overlap)
{
    const struct piece *piece = overlap->piece;
    struct sb_subarray region = {.axes = (int)piece->source_axes};
    for (int axis = 0, other = 0; axis < region.axes; axis++) {
        struct sb_slice from = piece->from[axis], places = {0, 1, 1};
        while (from.count > 1 && piece->to[other].count == 1)
            other++;
        if (from.count > 1)
            places = overlap->in_piece[other++];
        region.start[axis] = sb_slice_at(from, places.start);
        region.step[axis] = from.step * places.step;
        region.count[axis] = places.count;
    }
    return region;
}

/* Where an element of the overlap is among those of the region. */
static int64_t offset_of(const struct overlap *overlap, const int64_t *index)
{
    int64_t offset = 0;
    for (int axis = 0; axis < overlap->region->axes; axis++)
        offset = offset * overlap->region->count[axis] +
                 sb_slice_at(overlap->in_region[axis], index[axis]);
    return offset;
}

static void scatter(const struct overlap *overlap, const int64_t *counts, int64_t bytes,
                    const char *from, char *elements)
{
    int last = overlap->region->axes - 1;
    bool by_rows = overlap->in_region[last].step == 1;
    int64_t run = by_rows ? counts[last] * bytes : bytes, index[SB_MAX_AXES] = {0};
    do {
        memcpy(elements + offset_of(overlap, index) * bytes, from, run);
        from += run;
    } while (sb_next_index(index, counts, last + !by_rows));
}

/* Halves an overlap that needs too much scratch space, along its first axis that has chunks to
 * spare. Returns false if there is none. */
static bool split(const struct sb_array_file *file, struct overlap *first, struct overlap *second)
{
    for (int axis = 0; axis < file->shape.axes; axis++) {
        int64_t count = first->in_region[axis].count, unit = sb_max(1, file->chunk[axis]);
        if (count <= unit)
            continue;
        int64_t half = sb_round_up(count / 2, unit);
        *second = *first;
        first->in_region[axis].count = first->in_piece[axis].count = half;
        second->in_region[axis].count = second->in_piece[axis].count = count - half;
        second->in_region[axis].start = sb_slice_at(first->in_region[axis], half);
        second->in_piece[axis].start = sb_slice_at(first->in_piece[axis], half);
        return true;
    }
    return false;
}

/* NOLINTNEXTLINE(misc-no-recursion): each call halves the overlap. */
static void read_overlap(struct sb_virtual_reader *reader, struct overlap *overlap, char *elements)
{
    int64_t counts[SB_MAX_AXES] = {0}, first[SB_MAX_AXES] = {0}, last[SB_MAX_AXES] = {0};
    for (int axis = 0; axis < overlap->region->axes; axis++) {
        counts[axis] = overlap->in_region[axis].count;
        last[axis] = counts[axis] - 1;
    }
    int64_t size = sb_product(counts, overlap->region->axes), offset = offset_of(overlap, first);
    int64_t bytes = sb_elements[reader->file->element].bytes;
    bool is_one_run = offset_of(overlap, last) - offset == size - 1;
    struct overlap second;
    if (!is_one_run && size * bytes > SCRATCH_BYTES * sb_max(1, reader->file->decoders) &&
        split(reader->file, overlap, &second)) {
        read_overlap(reader, overlap, elements);
        read_overlap(reader, &second, elements);
        return;
    }
    struct source *source = source_of(reader, overlap->piece);
    struct sb_subarray from = region_in_source(overlap);
    bool fits = from.axes == source->file.shape.axes;
    for (int axis = 0; fits && axis < from.axes; axis++)
        fits = sb_slice_at(sb_slice_of(&from, axis), from.count[axis] - 1) <
               source->file.shape.length[axis];
    if (!fits)
        sb_refuse_changed(source->file.name);

    char *scratch = is_one_run ? NULL : sb_reallocate(NULL, size * bytes);
    sb_hdf5_read(source->reader, &from, scratch ? scratch : elements + offset * bytes);
    if (scratch)
        scatter(overlap, counts, bytes, scratch, elements);
    free(scratch);
}

static void fill(const struct sb_virtual_reader *reader, int64_t count, char *elements)
{
    int64_t each = sb_elements[reader->file->element].bytes, bytes = count * each;
    memcpy(elements, reader->fill, each);
    for (int64_t done = each; done < bytes; done += sb_min(done, SB_MIB))
        memcpy(elements + done, elements, sb_min(sb_min(done, SB_MIB), bytes - done));
}

void sb_virtual_read(struct sb_virtual_reader *reader, const struct sb_subarray *region,
                     void *elements)
{
    fill(reader, sb_subarray_size(region), elements);
    struct overlap overlap = {.region = region};
    for (int64_t i = 0; i < reader->piece_count; i++) {
        overlap.piece = &reader->pieces[i];
        bool overlaps = true;
        for (int axis = 0; overlaps && axis < region->axes; axis++)
            overlaps = intersect(sb_slice_of(region, axis), overlap.piece->to[axis],
                                 &overlap.in_region[axis], &overlap.in_piece[axis]);
        if (overlaps)
            read_overlap(reader, &overlap, elements);
    }
}
