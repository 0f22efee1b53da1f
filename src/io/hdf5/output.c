/* Writes one HDF5 file from all ranks, through MPI-IO. Its datasets are contiguous. */
#include <stdlib.h>
#include <string.h>

#include "src/base/allocation.h"
#include "src/base/error.h"
#include "src/base/world.h"
#include "src/io/base/slice.h"
#include "src/io/hdf5/common.h"
#include "src/io/hdf5/format.h"
#include "src/io/hdf5/types.h"

/* HDF5 1.10 fails on an independent write of 2 GiB or more. */
#define LARGEST_WRITE SB_GIB
/* Large datasets start on a multiple of this, so that blocks keep to pages and Lustre stripes. */
#define ALIGNMENT SB_MIB
/* Lustre gets one stripe for each this many bytes of the file. */
#define BYTES_PER_STRIPE SB_GIB
enum { MOST_STRIPES = 64 };

struct open_dataset {
    hid_t handle, type;
};

struct open_file {
    hid_t handle, transfer;
    struct open_dataset *datasets;
    int count;
};

/* After a failed write or close, HDF5 cannot be trusted to shut down. */
static hid_t check(const struct sb_output *output, hid_t result)
{
    if (result < 0)
        sb_fault("%s: writing failed (%s)", output->destination->sides[SB_PARTIAL],
                 sb_hdf5_cause().text);
    return result;
}

static hid_t parallel_access(const struct sb_output *output, int64_t bytes)
{
    MPI_Info hints;
    MPI_Info_create(&hints);
    int stripes = (int)sb_min(bytes / BYTES_PER_STRIPE, sb_min(MOST_STRIPES, sb_world()->ranks));
    if (stripes > 1) {
        char *text = sb_format("%d", stripes);
        MPI_Info_set(hints, "striping_factor", text);
        /* Open MPI up to 4.1.5 knows the same hint only by this name. */
        MPI_Info_set(hints, "stripe_width", text);
        free(text);
    }
    hid_t access = check(output, sb_hdf5_access());
    check(output, H5Pset_fapl_mpio(access, sb_world()->all, hints));
    MPI_Info_free(&hints);
    /* The 1.8 format is the oldest with attributes over 64 kB, and every reader knows it. */
    check(output, H5Pset_libver_bounds(access, H5F_LIBVER_V18, H5F_LIBVER_V18));
    check(output, H5Pset_alignment(access, 16 * ALIGNMENT, ALIGNMENT));
    /* A sieve writes back the gaps between a region's rows, which belong to other ranks. */
    check(output, H5Pset_sieve_buf_size(access, 0));
    return access;
}

/* MPI-IO may sieve a request that has gaps. Without selection I/O, HDF5 gives it none. */
static hid_t transfer_without_gaps(const struct sb_output *output)
{
    hid_t transfer = check(output, H5Pcreate(H5P_DATASET_XFER));
#if H5_VERSION_GE(1, 14, 1)
    check(output, H5Pset_selection_io(transfer, H5D_SELECTION_IO_MODE_OFF));
#endif
    return transfer;
}

static void create_file(struct sb_output *output, int64_t bytes)
{
    const char *partial = output->destination->sides[SB_PARTIAL];
    hid_t access = parallel_access(output, bytes);
    struct open_file *file = output->state = sb_allocate(sizeof *file);
    file->transfer = transfer_without_gaps(output);
    file->handle = output->destination->is_resumed
                       ? H5Fopen(partial, H5F_ACC_RDWR, access)
                       : H5Fcreate(partial, H5F_ACC_TRUNC, H5P_DEFAULT, access);
    struct sb_text cause = sb_hdf5_cause();
    H5Pclose(access);
    if (sb_true_on_all(file->handle < 0))
        sb_give_up("%s: cannot be created (%s)", output->destination->path, cause.text);
    if (file->handle < 0)
        sb_fault("%s: cannot be opened from this node (%s)", partial, cause.text);
    sb_reserve_destination(output->destination, bytes);
}

static hid_t create_dataset(struct sb_output *output, const char *name,
                            const struct sb_shape *shape, hid_t type)
{
    const struct open_file *file = output->state;
    hsize_t lengths[SB_MAX_AXES];
    for (int axis = 0; axis < shape->axes; axis++)
        lengths[axis] = shape->length[axis];
    hid_t space = check(output, H5Screate_simple(shape->axes, lengths, NULL));
    hid_t link = check(output, H5Pcreate(H5P_LINK_CREATE));
    check(output, H5Pset_create_intermediate_group(link, true));
    hid_t creation = check(output, H5Pcreate(H5P_DATASET_CREATE));
    check(output, H5Pset_fill_time(creation, H5D_FILL_TIME_NEVER));

    hid_t handle =
        check(output, H5Dcreate2(file->handle, name, type, space, link, creation, H5P_DEFAULT));
    H5Pclose(creation);
    H5Pclose(link);
    H5Sclose(space);
    return handle;
}

static void add_dataset(struct sb_output *output, int index)
{
    struct open_file *file = output->state;
    const struct sb_dataset *dataset = &output->datasets[index];
    hid_t type = dataset->text_bytes ? sb_hdf5_text_type(dataset->text_bytes)
                                     : sb_hdf5_type_of(dataset->element);
    hid_t handle = output->destination->is_resumed
                       ? H5Dopen2(file->handle, dataset->name, H5P_DEFAULT)
                       : H5I_INVALID_HID;
    if (handle < 0)
        handle = create_dataset(output, dataset->name, &dataset->shape, type);
    file->datasets = sb_reallocate(file->datasets, (index + 1) * (int64_t)sizeof *file->datasets);
    file->datasets[file->count++] = (struct open_dataset){handle, type};
}

static void set_attribute(struct sb_output *output, const char *object,
                          const struct sb_attribute *attribute)
{
    const struct open_file *file = output->state;
    const char *name = attribute->name, *text = attribute->text;
    hid_t type =
        text ? sb_hdf5_text_type((int64_t)strlen(text) + 1) : sb_hdf5_type_of(attribute->element);
    hsize_t count = text ? 1 : attribute->count, rows = attribute->rows;
    hsize_t shape[] = {rows ? rows : count, rows ? count / rows : 0};
    hid_t owner = check(
        output, H5Lexists(file->handle, object, H5P_DEFAULT) > 0
                    ? H5Oopen(file->handle, object, H5P_DEFAULT)
                    : H5Gcreate2(file->handle, object, H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT));
    if (H5Aexists(owner, name) > 0)
        check(output, H5Adelete(owner, name));
    hid_t space =
        check(output, H5Screate_simple(rows ? 2 : count > 1 || attribute->is_list, shape, NULL));
    hid_t handle = check(output, H5Acreate2(owner, name, type, space, H5P_DEFAULT, H5P_DEFAULT));
    check(output, H5Awrite(handle, type, text ? text : attribute->numbers));
    check(output, H5Aclose(handle));
    H5Sclose(space);
    H5Oclose(owner);
    H5Tclose(type);
}

static void write_region(struct sb_output *output, int dataset, const struct sb_subarray *region,
                         const void *data)
{
    const struct open_file *file = output->state;
    const struct open_dataset *target = &file->datasets[dataset];
    int64_t element_bytes = sb_dataset_element_bytes(&output->datasets[dataset]);
    hid_t space = check(output, H5Dget_space(target->handle));
    for (int64_t done = 0, size = sb_subarray_size(region); done < size;) {
        struct sb_subarray part = sb_leading_part(
            region, (struct sb_range){done, sb_min(size - done, LARGEST_WRITE / element_bytes)});
        hid_t memory = check(output, sb_hdf5_dense_space(&part));
        sb_hdf5_select(space, &part);
        check(output, H5Dwrite(target->handle, target->type, memory, space, file->transfer,
                               (const char *)data + done * element_bytes));
        H5Sclose(memory);
        done += sb_subarray_size(&part);
    }
    H5Sclose(space);
}

static int64_t offset_of(const struct sb_output *output, int dataset)
{
    const struct open_file *file = output->state;
    return check(output, (hid_t)H5Dget_offset(file->datasets[dataset].handle));
}

static void flush_file(struct sb_output *output)
{
    const struct open_file *file = output->state;
    check(output, H5Fflush(file->handle, H5F_SCOPE_GLOBAL));
}

static void close_file(struct sb_output *output)
{
    struct open_file *file = output->state;
    if (!file)
        return;
    for (int i = file->count - 1; i >= 0; i--) {
        check(output, H5Dclose(file->datasets[i].handle));
        H5Tclose(file->datasets[i].type);
    }
    H5Pclose(file->transfer);
    if (file->handle >= 0)
        check(output, H5Fclose(file->handle));
    free(file->datasets);
    free(file);
    output->state = NULL;
}

static void finish_file(struct sb_output *output)
{
    /* This syncs on every node. Without it, a crash could leave zeros under the final name. */
    flush_file(output);
    close_file(output);
}

static char *read_attribute(const char *path, const char *name)
{
    hid_t access = sb_hdf5_access(), file = H5Fopen(path, H5F_ACC_RDONLY, access);
    H5Pclose(access);
    if (file < 0)
        return NULL;
    char *text = sb_hdf5_attribute_text(file, ".", name);
    H5Fclose(file);
    return text;
}

const struct sb_writer sb_hdf5_writer = {
    .create = create_file,
    .add = add_dataset,
    .set_attribute = set_attribute,
    .write = write_region,
    .offset = offset_of,
    .flush = flush_file,
    .finish = finish_file,
    .close = close_file,
    .read_attribute = read_attribute,
};

struct sb_text sb_hdf5_version(void)
{
    unsigned major = 0, minor = 0, release = 0;
    H5get_libversion(&major, &minor, &release);
    struct sb_text version = {""};
    sb_append(&version, "%u.%u.%u", major, minor, release);
    return version;
}
