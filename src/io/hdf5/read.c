/* HDF5 is not thread-safe and uses no threads, so this file leaves as little of the reading to HDF5
 * as it can. */
#include "src/io/hdf5/read.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "src/base/allocation.h"
#include "src/io/base/raw.h"
#include "src/io/hdf5/chunks.h"

enum { CHUNKS_IN_ONE_READ = 1024 }; /* HDF5 takes some 7 kB of memory for each. */

struct sb_hdf5_reader {
    enum { BY_LIBRARY, IN_ONE_PIECE, BY_INFLATER } way;
    struct sb_hdf5_array array;
    struct sb_raw_array raw;
    struct sb_inflater inflater;
};

/* Cuts a region into parts of `size` that touch few enough chunks; `parts` along each axis. */
static void cut_region(const struct sb_array_file *file, const struct sb_subarray *region,
                       int64_t *size, int64_t *parts)
{
    int64_t chunks_left = CHUNKS_IN_ONE_READ;
    for (int axis = region->axes - 1; axis >= 0; axis--) {
        int64_t count = region->count[axis];
        int64_t in_chunk =
            file->chunk[axis] ? sb_max(1, file->chunk[axis] / region->step[axis]) : count;
        size[axis] = sb_min(count, chunks_left * in_chunk);
        parts[axis] = sb_ceil_div(count, size[axis]);
        chunks_left /= sb_ceil_div(size[axis], in_chunk);
    }
}

static void read_by_library(const struct sb_hdf5_array *array, const struct sb_subarray *region,
                            void *elements)
{
    int64_t size[SB_MAX_AXES] = {0}, parts[SB_MAX_AXES], index[SB_MAX_AXES] = {0};
    cut_region(array->file, region, size, parts);
    do {
        struct sb_range part[SB_MAX_AXES];
        for (int axis = 0; axis < region->axes; axis++) {
            int64_t first = index[axis] * size[axis];
            part[axis] = (struct sb_range){first, sb_min(size[axis], region->count[axis] - first)};
        }
        sb_hdf5_read_part(array, region, part, elements);
    } while (sb_next_index(index, parts, region->axes));
}

void sb_hdf5_read(struct sb_hdf5_reader *reader, const struct sb_subarray *region, void *elements)
{
    if (reader->way == IN_ONE_PIECE)
        sb_raw_read(&reader->raw, reader->array.file, region, elements);
    else if (reader->way == BY_INFLATER)
        sb_inflate_region(&reader->inflater, region, elements);
    else
        read_by_library(&reader->array, region, elements);
}

/* Whether the stored elements are those in memory, but perhaps for their byte order. */
static bool has_plain_elements(const struct sb_hdf5_array *array, bool *swapped)
{
    hid_t stored = H5Dget_type(array->dataset), foreign = H5Tcopy(array->type);
    *swapped = H5Tequal(stored, array->type) <= 0;
    bool plain =
        !*swapped || (H5Tset_order(foreign, SB_BIG_ENDIAN ? H5T_ORDER_LE : H5T_ORDER_BE) >= 0 &&
                      H5Tequal(stored, foreign) > 0);
    H5Tclose(foreign);
    H5Tclose(stored);
    return plain;
}

/* A new descriptor of the file that holds the dataset, wherever links have led; or -1. */
static int descriptor_of(hid_t dataset)
{
    hid_t holder = H5Iget_file_id(dataset), access = H5Fget_access_plist(holder);
    void *descriptor = NULL;
    if (H5Pget_driver(access) == H5FD_SEC2)
        H5Fget_vfd_handle(holder, access, &descriptor);
    int copy = descriptor ? fcntl(*(int *)descriptor, F_DUPFD_CLOEXEC, 0) : -1;
    H5Pclose(access);
    H5Fclose(holder);
    return copy;
}

static void choose_for_contiguous(struct sb_hdf5_reader *reader, hid_t creation)
{
    const struct sb_array_file *file = reader->array.file;
    hid_t dataset = reader->array.dataset;
    struct sb_raw_array *raw = &reader->raw;
    /* A dataset that was never written has no storage, and stands for its fill value. */
    hsize_t bytes = sb_shape_size(&file->shape) * sb_elements[file->element].bytes;
    if (H5Pget_external_count(creation) != 0 || bytes == 0 ||
        H5Dget_storage_size(dataset) != bytes || !has_plain_elements(&reader->array, &raw->swapped))
        return;
    raw->file = (struct sb_raw_file){file->name, descriptor_of(dataset)};
    raw->offset = (int64_t)H5Dget_offset(dataset); /* It counts the user block. */
    raw->element = file->element;
    if (raw->file.descriptor >= 0)
        reader->way = IN_ONE_PIECE;
}

static void choose_for_chunks(struct sb_hdf5_reader *reader, struct sb_array_file *file,
                              hid_t creation)
{
    hsize_t chunk[H5S_MAX_RANK];
    int axes = H5Pget_chunk(creation, H5S_MAX_RANK, chunk);
    for (int axis = 0; axis < axes; axis++)
        file->chunk[axis] = (int64_t)chunk[axis];

    struct sb_inflater *inflater = &reader->inflater;
    inflater->array = reader->array;
    if (axes == file->shape.axes && sb_chunk_elements(file) > 0 &&
        has_plain_elements(&reader->array, &inflater->swapped) &&
        sb_suits_inflater(creation, sb_elements[file->element].bytes, &inflater->shuffled)) {
        reader->way = BY_INFLATER;
        file->decoders = 1;
    }
}

struct sb_hdf5_reader *sb_hdf5_reader_new(struct sb_array_file *file, hid_t dataset, hid_t type)
{
    struct sb_hdf5_reader *reader = sb_allocate(sizeof *reader);
    reader->array = (struct sb_hdf5_array){file, dataset, type};
    hid_t creation = H5Dget_create_plist(dataset);
    if (H5Pget_layout(creation) == H5D_CONTIGUOUS)
        choose_for_contiguous(reader, creation);
    else if (H5Pget_layout(creation) == H5D_CHUNKED)
        choose_for_chunks(reader, file, creation);
    H5Pclose(creation);
    file->any_thread = reader->way != BY_LIBRARY;
    return reader;
}

void sb_hdf5_reader_free_buffers(struct sb_hdf5_reader *reader)
{
    sb_free_inflater(&reader->inflater);
}

void sb_hdf5_reader_close(struct sb_hdf5_reader *reader)
{
    if (reader->way == IN_ONE_PIECE)
        close(reader->raw.file.descriptor);
    sb_free_inflater(&reader->inflater);
    free(reader);
}
