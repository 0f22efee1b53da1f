/* Finds and opens datasets of HDF5 files, MATLAB's v7.3 included. */
#include <malloc.h>
#include <stdlib.h>

#include "src/base/allocation.h"
#include "src/base/error.h"
#include "src/io/hdf5/catalogue.h"
#include "src/io/hdf5/dataset.h"
#include "src/io/hdf5/format.h"
#include "src/io/hdf5/packing.h"
#include "src/io/hdf5/read.h"
#include "src/io/hdf5/sources.h"
#include "src/io/hdf5/types.h"
#include "src/io/hdf5/virtual.h"

enum { DATASETS_TO_LIST = 12 };

/* In the index it follows the dataset's name. The type in memory and any pieces come after it. */
struct layout {
    struct sb_shape shape;
    enum sb_element element;
    int64_t type_bytes;
    struct sb_packing packing;

    /* With pieces, the dataset itself is never opened again, for HDF5 takes much memory to. */
    bool has_pieces;
    int64_t chunk[SB_MAX_AXES];
    double fill[2];
};

struct hdf5_input {
    struct sb_array_file file;
    const char *dataset_name;
    hid_t handle, dataset, memory_type;
    struct sb_hdf5_reader *reader;
    struct sb_virtual_reader *pieces; /* In place of the dataset and its reader. */
};

static bool recognises(const struct sb_file_start *start)
{
    sb_hdf5_quiet();
    return H5Fis_hdf5(start->path) > 0;
}

struct contents {
    int64_t datasets;
    char *first;
    struct sb_text names;
};

static void count_dataset(hid_t object, const char *path, void *context)
{
    struct contents *contents = context;
    /* MATLAB keeps its own records under /#refs# and /#subsystem#. */
    if ((object >= 0 && H5Iget_type(object) != H5I_DATASET) || path[1] == '#')
        return;
    if (contents->datasets == 0)
        contents->first = sb_format("%s", path);
    if (contents->datasets <= DATASETS_TO_LIST)
        sb_append(&contents->names, "%s%s", contents->datasets ? ", " : "",
                  contents->datasets < DATASETS_TO_LIST ? path : "...");
    contents->datasets++;
}

static struct contents take_census(hid_t handle, const char *path)
{
    struct contents contents = {0};
    sb_hdf5_visit(handle, count_dataset, &contents);
    if (contents.datasets == 0)
        sb_refuse("%s: holds no dataset", path);
    return contents;
}

/* One that does not open counts too, so that the reason is given later. */
static bool has_dataset(hid_t handle, const char *name)
{
    hid_t object = H5Oopen(handle, name, H5P_DEFAULT);
    if (object < 0)
        return H5Lexists(handle, name, H5P_DEFAULT) > 0;
    bool is_dataset = H5Iget_type(object) == H5I_DATASET;
    H5Oclose(object);
    return is_dataset;
}

/* To be freed. */
static char *default_dataset(hid_t handle, const char *path)
{
    char *main_name = sb_hdf5_attribute_text(handle, ".", "main");
    if (main_name && has_dataset(handle, main_name))
        return main_name;
    free(main_name);

    struct contents contents = take_census(handle, path);
    if (contents.datasets > 1)
        sb_refuse("%s: holds %s (%s); name one, as in %s:%s", path,
                  sb_count_text(contents.datasets, "dataset").text, contents.names.text, path,
                  contents.first);
    return contents.first;
}

static char *title_of(const char *path, const char *name)
{
    return sb_format("%s:%s%s", path, name[0] == '/' ? "" : "/", name);
}

static struct sb_shape shape_of(hid_t dataset)
{
    hid_t space = H5Dget_space(dataset);
    struct sb_shape shape = sb_hdf5_shape(space);
    H5Sclose(space);
    /* MATLAB stores the shape of an empty array in place of its elements. */
    return H5Aexists(dataset, "MATLAB_empty") > 0 ? (struct sb_shape){.axes = 1} : shape;
}

static void pack_layout(const struct sb_hdf5_survey *survey, const char *title,
                        struct sb_index *index)
{
    hid_t stored = H5Dget_type(survey->dataset);
    struct sb_hdf5_type type = sb_hdf5_readable_type(stored);
    H5Tclose(stored);
    if (type.element == SB_ELEMENTS)
        sb_refuse("%s: its elements are not numbers that splitbox reads (" SB_READABLE_ELEMENTS
                  ", the last two as a compound of r, i or re, im or real, imag)",
                  title);
    size_t type_bytes = 0;
    H5Tencode(type.memory, NULL, &type_bytes);
    struct layout layout = {
        .shape = shape_of(survey->dataset),
        .element = type.element,
        .type_bytes = (int64_t)type_bytes,
        .packing = sb_hdf5_packing(survey->dataset, type.element, title, index),
        .has_pieces = survey->has_pieces,
    };
    if (survey->has_pieces) {
        memcpy(layout.chunk, survey->chunk, sizeof layout.chunk);
        hid_t creation = H5Dget_create_plist(survey->dataset);
        H5Pget_fill_value(creation, type.memory, layout.fill);
        H5Pclose(creation);
    }
    struct sb_pack *pack = &index->parts[SB_LAYOUT];
    char *encoded = sb_allocate(layout.type_bytes);
    H5Tencode(type.memory, encoded, &type_bytes);
    H5Tclose(type.memory);
    sb_pack(pack, &layout, sizeof layout);
    sb_pack(pack, encoded, layout.type_bytes);
    sb_pack(pack, survey->pieces.bytes, survey->has_pieces ? survey->pieces.size : 0);
    free(encoded);
}

static void index_file(struct sb_location location, struct sb_index *index)
{
    hid_t handle = sb_hdf5_open(location.path);
    char *name = location.dataset ? sb_format("%s", location.dataset)
                                  : default_dataset(handle, location.path);
    char *title = title_of(location.path, name);
    struct sb_hdf5_survey survey = sb_survey_dataset(handle, name, title, index);
    if (survey.dataset < 0 && strcmp(survey.reason.text, SB_HDF5_MISSING) == 0)
        sb_refuse("%s: no such dataset; the file holds %s", title,
                  take_census(handle, location.path).names.text);
    if (survey.dataset < 0)
        sb_refuse("%s: %s", title, survey.reason.text);
    sb_pack_text(&index->parts[SB_LAYOUT], name);
    pack_layout(&survey, title, index);

    free(survey.pieces.bytes);
    free(title);
    free(name);
    H5Dclose(survey.dataset);
    H5Fclose(handle);
    if (index->peak_bytes > 0) {
        H5garbage_collect();
        malloc_trim(0);
    }
}

static void read_region(struct sb_array_file *file, const struct sb_subarray *region,
                        void *elements)
{
    const struct hdf5_input *input = (struct hdf5_input *)file;
    if (input->pieces)
        sb_virtual_read(input->pieces, region, elements);
    else
        sb_hdf5_read(input->reader, region, elements);
}

static char *attribute(struct sb_array_file *file, const char *name)
{
    const struct hdf5_input *input = (struct hdf5_input *)file;
    char *group = sb_group_of_attribute(&name);
    if (group) {
        char *of_group = sb_hdf5_attribute_text(input->handle, group, name);
        free(group);
        return of_group;
    }
    char *text = input->pieces ? sb_hdf5_attribute_text(input->handle, input->dataset_name, name)
                               : sb_hdf5_attribute_text(input->dataset, ".", name);
    return text ? text : sb_hdf5_attribute_text(input->handle, ".", name);
}

static void close_file(struct sb_array_file *file)
{
    struct hdf5_input *input = (struct hdf5_input *)file;
    if (input->pieces) {
        sb_virtual_reader_close(input->pieces);
    } else {
        sb_hdf5_reader_close(input->reader);
        H5Dclose(input->dataset);
    }
    H5Tclose(input->memory_type);
    H5Fclose(input->handle);
    free(file->name);
    free(input);
}

static void open_dataset(struct hdf5_input *input)
{
    struct sb_array_file *file = &input->file;
    struct sb_text reason = {""};
    input->dataset = sb_hdf5_open_dataset(input->handle, input->dataset_name, NULL, &reason);
    if (input->dataset < 0)
        sb_refuse("%s: %s", file->name, reason.text);
    file->shape = shape_of(input->dataset);
    input->reader = sb_hdf5_reader_new(file, input->dataset, input->memory_type);
}

static struct sb_array_file *open_file(struct sb_location location)
{
    struct sb_cursor cursor = sb_cursor_of(&location.index->parts[SB_LAYOUT]);
    struct hdf5_input *input = sb_allocate(sizeof *input);
    input->dataset_name = sb_unpack_text(&cursor);
    const struct layout *layout = sb_unpack(&cursor, sizeof *layout);
    input->handle = sb_hdf5_open(location.path);
    const void *type = sb_unpack(&cursor, layout->type_bytes);
#if H5_VERSION_GE(2, 0, 0)
    input->memory_type = H5Tdecode2(type, layout->type_bytes);
#else
    input->memory_type = H5Tdecode(type);
#endif
    struct sb_array_file *file = &input->file;
    *file = (struct sb_array_file){
        .name = title_of(location.path, input->dataset_name),
        .shape = layout->shape,
        .element = layout->element,
        .read = read_region,
        .attribute = attribute,
        .close = close_file,
    };
    if (layout->has_pieces) {
        memcpy(file->chunk, layout->chunk, sizeof file->chunk);
        file->decoders = sb_chunk_elements(file) > 0;
        input->pieces = sb_virtual_reader_new(file, input->memory_type, layout->fill, cursor);
    } else {
        open_dataset(input);
    }
    if (layout->packing.is_unsigned)
        file->element = sb_find_element('u', sb_elements[file->element].bytes);
    return sb_scale_file(file, layout->packing.scaling);
}

static bool has_array(const char *path, const char *name)
{
    hid_t handle = sb_hdf5_open(path);
    bool found = has_dataset(handle, name);
    H5Fclose(handle);
    return found;
}

const struct sb_format sb_hdf5_format = {recognises, open_file,    sb_hdf5_describe,  has_array,
                                         index_file, sb_hdf5_list, sb_hdf5_read_texts};
