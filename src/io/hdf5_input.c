/* Datasets of HDF5 files, MATLAB's v7.3 included. */
#include <stdlib.h>
#include <string.h>

#include "src/io/hdf5_common.h"

enum { DATASETS_TO_LIST = 12 };

struct hdf5_input {
    struct sb_array_file file;
    hid_t handle, dataset, memory_type;
};

static bool recognises(const char *path, FILE *file)
{
    (void)file;
    sb_hdf5_quiet();
    return H5Fis_hdf5(path) > 0;
}

struct census {
    int64_t datasets;
    char *first;
    struct sb_text names;
};

static void count_dataset(hid_t object, const char *path, void *context)
{
    struct census *census = context;
    /* MATLAB keeps its own records under /#refs# and /#subsystem#. */
    if (H5Iget_type(object) != H5I_DATASET || path[1] == '#')
        return;
    if (census->datasets == 0)
        census->first = sb_format("%s", path);
    if (census->datasets <= DATASETS_TO_LIST)
        sb_append(&census->names, "%s%s", census->datasets ? ", " : "",
                  census->datasets < DATASETS_TO_LIST ? path : "...");
    census->datasets++;
}

static struct census take_census(hid_t handle, const char *path)
{
    struct census census = {0};
    sb_hdf5_visit(handle, count_dataset, &census);
    if (census.datasets == 0)
        sb_refuse("%s: holds no dataset", path);
    return census;
}

static bool has_dataset(hid_t handle, const char *name)
{
    hid_t dataset = H5Dopen2(handle, name, H5P_DEFAULT);
    if (dataset >= 0)
        H5Dclose(dataset);
    return dataset >= 0;
}

/* To be freed. */
static char *default_dataset(hid_t handle, const char *path)
{
    char *main_name = sb_hdf5_attribute_text(handle, "main");
    if (main_name && has_dataset(handle, main_name))
        return main_name;
    free(main_name);

    struct census census = take_census(handle, path);
    if (census.datasets > 1)
        sb_refuse("%s: holds %s (%s); name one, as in %s:%s", path,
                  sb_count_text(census.datasets, "dataset").text, census.names.text, path,
                  census.first);
    return census.first;
}

static void read_type_and_shape(struct hdf5_input *input)
{
    hid_t stored = H5Dget_type(input->dataset), space = H5Dget_space(input->dataset);
    struct sb_hdf5_type type = sb_hdf5_readable_type(stored);
    if (type.element == SB_ELEMENTS)
        sb_refuse("%s: its elements are not numbers that splitbox reads (" SB_READABLE_ELEMENTS
                  ", the last two as a compound of r, i or real, imag)",
                  input->file.name);
    input->file.element = type.element;
    input->memory_type = type.memory;
    input->file.shape = sb_hdf5_shape(space);
    H5Sclose(space);
    H5Tclose(stored);
}

static void read_storage(struct hdf5_input *input)
{
    hid_t creation = H5Dget_create_plist(input->dataset);
    hsize_t chunk[H5S_MAX_RANK];
    int axes = 0;
    if (H5Pget_layout(creation) == H5D_CHUNKED)
        axes = H5Pget_chunk(creation, H5S_MAX_RANK, chunk);
    for (int axis = 0; axis < axes; axis++)
        input->file.chunk[axis] = (int64_t)chunk[axis];

    for (int i = 0; i < H5Pget_nfilters(creation); i++) {
        char name[64] = "";
        H5Z_filter_t filter =
            H5Pget_filter2(creation, i, NULL, NULL, NULL, sizeof name, name, NULL);
        if (H5Zfilter_avail(filter) <= 0)
            sb_refuse("%s: is compressed by filter %d (%s), which this HDF5 lacks; point "
                      "HDF5_PLUGIN_PATH at its plug-in, or save the data with gzip",
                      input->file.name, filter, name);
    }
    H5Pclose(creation);
}

static void read_region(struct sb_array_file *file, const struct sb_region *region, void *elements)
{
    struct hdf5_input *input = (struct hdf5_input *)file;
    hid_t space = H5Dget_space(input->dataset);
    hid_t memory = sb_hdf5_select(space, region);
    if (H5Dread(input->dataset, input->memory_type, memory, space, H5P_DEFAULT, elements) < 0)
        sb_refuse("%s: is damaged (%s)", file->name, sb_hdf5_cause().text);
    H5Sclose(memory);
    H5Sclose(space);
}

static char *attribute(struct sb_array_file *file, const char *name)
{
    return sb_hdf5_attribute_text(((struct hdf5_input *)file)->dataset, name);
}

static void close_file(struct sb_array_file *file)
{
    struct hdf5_input *input = (struct hdf5_input *)file;
    H5Tclose(input->memory_type);
    H5Dclose(input->dataset);
    H5Fclose(input->handle);
    free(file->name);
    free(input);
}

static struct sb_array_file *open_file(struct sb_location location)
{
    struct hdf5_input *input = sb_allocate(sizeof *input);
    input->handle = sb_hdf5_open(location.path);
    char *name = location.dataset ? sb_format("%s", location.dataset)
                                  : default_dataset(input->handle, location.path);
    input->file = (struct sb_array_file){
        .name = sb_format("%s:%s%s", location.path, name[0] == '/' ? "" : "/", name),
        .read = read_region,
        .attribute = attribute,
        .close = close_file,
    };
    input->dataset = H5Dopen2(input->handle, name, H5P_DEFAULT);
    free(name);
    if (input->dataset < 0)
        sb_refuse("%s: no such dataset; the file holds %s", input->file.name,
                  take_census(input->handle, location.path).names.text);
    read_type_and_shape(input);
    read_storage(input);
    return &input->file;
}

const struct sb_format sb_hdf5_format = {recognises, open_file, sb_hdf5_describe};
