/* Finds and opens datasets of HDF5 files, MATLAB's v7.3 included. */
#include <stdlib.h>

#include "src/io/hdf5_read.h"
#include "src/io/hdf5_sources.h"
#include "src/io/hdf5_types.h"

enum { DATASETS_TO_LIST = 12 };

struct hdf5_input {
    struct sb_array_file file;
    hid_t handle, dataset, memory_type;
    struct sb_hdf5_reader *reader;
};

static bool recognises(const struct sb_file_start *start)
{
    sb_hdf5_quiet();
    return H5Fis_hdf5(start->path) > 0;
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
    if ((object >= 0 && H5Iget_type(object) != H5I_DATASET) || path[1] == '#')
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
    /* MATLAB stores the shape of an empty array in place of its elements. */
    if (H5Aexists(input->dataset, "MATLAB_empty") > 0)
        input->file.shape = (struct sb_shape){.axes = 1};
}

static void check_filters(const struct hdf5_input *input)
{
    hid_t creation = H5Dget_create_plist(input->dataset);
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
    sb_hdf5_read(((struct hdf5_input *)file)->reader, region, elements);
}

static char *attribute(struct sb_array_file *file, const char *name)
{
    const struct hdf5_input *input = (struct hdf5_input *)file;
    char *text = sb_hdf5_attribute_text(input->dataset, name);
    return text ? text : sb_hdf5_attribute_text(input->handle, name);
}

static void close_file(struct sb_array_file *file)
{
    struct hdf5_input *input = (struct hdf5_input *)file;
    sb_hdf5_reader_close(input->reader);
    H5Tclose(input->memory_type);
    H5Dclose(input->dataset);
    H5Fclose(input->handle);
    for (char **source = file->sources; *source; source++)
        free(*source);
    free(file->sources);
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
    if (input->dataset < 0 && H5Lexists(input->handle, name, H5P_DEFAULT) > 0)
        sb_refuse(
            "%s: is a group, or a link that leads nowhere; 'splitbox info %s' lists the datasets",
            input->file.name, location.path);
    free(name);
    if (input->dataset < 0)
        sb_refuse("%s: no such dataset; the file holds %s", input->file.name,
                  take_census(input->handle, location.path).names.text);
    read_type_and_shape(input);
    check_filters(input);
    input->file.sources = sb_hdf5_sources(input->dataset, input->file.name);
    input->reader = sb_hdf5_reader_new(&input->file, input->dataset, input->memory_type);
    return &input->file;
}

static bool has_array(const char *path, const char *name)
{
    hid_t handle = sb_hdf5_open(path);
    bool found = has_dataset(handle, name);
    H5Fclose(handle);
    return found;
}

const struct sb_format sb_hdf5_format = {recognises, open_file, sb_hdf5_describe, has_array};
