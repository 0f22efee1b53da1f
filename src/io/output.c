#include "src/io/output.h"

#include <stdlib.h>
#include <string.h>

#include "src/base/error.h"
#include "src/base/world.h"
#include "src/io/destination.h"
#include "src/io/hdf5_common.h"
#include "src/io/hdf5_types.h"

/* HDF5 1.10 fails on an independent write of 2 GiB or more. */
#define LARGEST_WRITE SB_GIB
/* Large datasets start on a multiple of this, so that blocks keep to pages and Lustre stripes. */
#define ALIGNMENT SB_MIB
/* Lustre gets one stripe for each this many bytes of the file. */
#define BYTES_PER_STRIPE SB_GIB
enum { MOST_STRIPES = 64 };

struct open_dataset {
    struct sb_dataset description;
    hid_t handle, type;
};

struct sb_output {
    struct sb_destination *destination;
    hid_t file;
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

static int64_t bytes_each(const struct sb_dataset *dataset)
{
    return dataset->text_bytes ? dataset->text_bytes : sb_elements[dataset->element].bytes;
}

int64_t sb_datasets_bytes(const struct sb_dataset *datasets, int count)
{
    int64_t bytes = 0;
    for (int i = 0; i < count; i++)
        bytes += sb_shape_size(&datasets[i].shape) * bytes_each(&datasets[i]);
    return bytes;
}

struct sb_output *sb_output_new(struct sb_destination *destination)
{
    struct sb_output *output = sb_allocate(sizeof *output);
    output->destination = destination;
    output->file = H5I_INVALID_HID;
    return output;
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
    return access;
}

static hid_t create_dataset(struct sb_output *output, const char *name,
                            const struct sb_shape *shape, hid_t type)
{
    hsize_t lengths[SB_MAX_AXES];
    for (int axis = 0; axis < shape->axes; axis++)
        lengths[axis] = shape->length[axis];
    hid_t space = check(output, H5Screate_simple(shape->axes, lengths, NULL));
    hid_t link = check(output, H5Pcreate(H5P_LINK_CREATE));
    check(output, H5Pset_create_intermediate_group(link, true));
    hid_t creation = check(output, H5Pcreate(H5P_DATASET_CREATE));
    check(output, H5Pset_fill_time(creation, H5D_FILL_TIME_NEVER));

    hid_t handle =
        check(output, H5Dcreate2(output->file, name, type, space, link, creation, H5P_DEFAULT));
    H5Pclose(creation);
    H5Pclose(link);
    H5Sclose(space);
    return handle;
}

int sb_output_add(struct sb_output *output, const struct sb_dataset *dataset)
{
    hid_t type = dataset->text_bytes ? sb_hdf5_text_type(dataset->text_bytes)
                                     : sb_hdf5_type_of(dataset->element);
    hid_t handle = output->destination->is_resumed
                       ? H5Dopen2(output->file, dataset->name, H5P_DEFAULT)
                       : H5I_INVALID_HID;
    if (handle < 0)
        handle = create_dataset(output, dataset->name, &dataset->shape, type);
    output->datasets =
        sb_reallocate(output->datasets, (output->count + 1) * (int64_t)sizeof *output->datasets);
    output->datasets[output->count] = (struct open_dataset){*dataset, handle, type};
    if (dataset->units)
        sb_output_set_text(output, dataset->name, "units", dataset->units);
    return output->count++;
}

void sb_output_create(struct sb_output *output, const struct sb_dataset *datasets, int count)
{
    int64_t bytes = sb_datasets_bytes(datasets, count);
    const char *partial = output->destination->sides[SB_PARTIAL];
    hid_t access = parallel_access(output, bytes);
    output->file = output->destination->is_resumed
                       ? H5Fopen(partial, H5F_ACC_RDWR, access)
                       : H5Fcreate(partial, H5F_ACC_TRUNC, H5P_DEFAULT, access);
    struct sb_text cause = sb_hdf5_cause();
    H5Pclose(access);
    if (sb_true_on_all(output->file < 0))
        sb_give_up("%s: cannot be created (%s)", output->destination->path, cause.text);
    if (output->file < 0)
        sb_fault("%s: cannot be opened from this node (%s)", partial, cause.text);
    sb_reserve_destination(output->destination, bytes);

    for (int i = 0; i < count; i++)
        sb_output_add(output, &datasets[i]);
}

static void set_attribute(struct sb_output *output, const char *object, const char *name,
                          hid_t type, const void *value, hsize_t count)
{
    hid_t owner = check(output, H5Oopen(output->file, object, H5P_DEFAULT));
    if (H5Aexists(owner, name) > 0)
        check(output, H5Adelete(owner, name));
    hid_t space = check(output, H5Screate_simple(count > 1, &count, NULL));
    hid_t attribute = check(output, H5Acreate2(owner, name, type, space, H5P_DEFAULT, H5P_DEFAULT));
    check(output, H5Awrite(attribute, type, value));
    check(output, H5Aclose(attribute));
    H5Sclose(space);
    H5Oclose(owner);
}

void sb_output_set_text(struct sb_output *output, const char *object, const char *name,
                        const char *value)
{
    hid_t type = sb_hdf5_text_type((int64_t)strlen(value) + 1);
    set_attribute(output, object, name, type, value, 1);
    H5Tclose(type);
}

void sb_output_set_integer(struct sb_output *output, const char *object, const char *name,
                           int64_t value)
{
    sb_output_set_numbers(output, object, name, SB_INT64, &value, 1);
}

void sb_output_set_numbers(struct sb_output *output, const char *object, const char *name,
                           enum sb_element element, const void *values, int count)
{
    hid_t type = sb_hdf5_type_of(element);
    set_attribute(output, object, name, type, values, count);
    H5Tclose(type);
}

const struct sb_dataset *sb_output_dataset(const struct sb_output *output, int dataset)
{
    return &output->datasets[dataset].description;
}

void sb_output_write(struct sb_output *output, int dataset, struct sb_range elements,
                     const void *data)
{
    const struct open_dataset *target = &output->datasets[dataset];
    int64_t element_bytes = bytes_each(&target->description);
    hid_t space = check(output, H5Dget_space(target->handle));
    for (int64_t done = 0; done < elements.count;) {
        struct sb_range rest = {elements.first + done,
                                sb_min(elements.count - done, LARGEST_WRITE / element_bytes)};
        struct sb_subarray region = sb_leading_subarray(&target->description.shape, rest);
        hid_t memory = check(output, sb_hdf5_dense_space(&region));
        sb_hdf5_select(space, &region);
        check(output, H5Dwrite(target->handle, target->type, memory, space, H5P_DEFAULT,
                               (const char *)data + done * element_bytes));
        H5Sclose(memory);
        done += sb_subarray_size(&region);
    }
    H5Sclose(space);
    sb_note_written(output->destination, elements.count * element_bytes);
}

int64_t sb_output_offset(const struct sb_output *output, int dataset)
{
    return check(output, (hid_t)H5Dget_offset(output->datasets[dataset].handle));
}

struct sb_range *sb_output_extents(struct sb_output *output, int *count)
{
    check(output, H5Fflush(output->file, H5F_SCOPE_GLOBAL));
    struct sb_range *extents = sb_allocate(output->count * (int64_t)sizeof *extents);
    *count = 0;
    for (int i = 0; i < output->count; i++) {
        int64_t bytes = sb_datasets_bytes(&output->datasets[i].description, 1);
        if (bytes > 0)
            extents[(*count)++] = (struct sb_range){sb_output_offset(output, i), bytes};
    }
    return extents;
}

static void close_file(struct sb_output *output)
{
    for (; output->count > 0; output->count--) {
        check(output, H5Dclose(output->datasets[output->count - 1].handle));
        H5Tclose(output->datasets[output->count - 1].type);
    }
    if (output->file >= 0)
        check(output, H5Fclose(output->file));
    output->file = H5I_INVALID_HID;
}

void sb_output_commit(struct sb_output *output)
{
    /* This syncs on every node. Without it, a crash could leave zeros under the final name. */
    check(output, H5Fflush(output->file, H5F_SCOPE_GLOBAL));
    close_file(output);
    sb_publish_destination(output->destination);
}

void sb_output_close(struct sb_output *output)
{
    close_file(output);
    free(output->datasets);
    free(output);
}

char *sb_output_fingerprint(const char *path)
{
    hid_t access = sb_hdf5_access(), file = H5Fopen(path, H5F_ACC_RDONLY, access);
    H5Pclose(access);
    if (file < 0)
        return NULL;
    char *fingerprint = sb_hdf5_attribute_text(file, ".", "fingerprint");
    H5Fclose(file);
    return fingerprint;
}

struct sb_text sb_hdf5_version(void)
{
    unsigned major = 0, minor = 0, release = 0;
    H5get_libversion(&major, &minor, &release);
    struct sb_text version = {""};
    sb_append(&version, "%u.%u.%u", major, minor, release);
    return version;
}
