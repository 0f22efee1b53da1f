#include "src/io/hdf5/catalogue.h"

#include <stdlib.h>

#include "src/io/hdf5/common.h"
#include "src/io/hdf5/types.h"

enum { BATCH = 4096 };

static void read_range(hid_t dataset, const char *name, hid_t type, struct sb_range texts, void *to)
{
    struct sb_hdf5_array array = {&(struct sb_array_file){(char *)name}, dataset, type};
    struct sb_subarray region = {1, {texts.first}, {1}, {texts.count}};
    sb_hdf5_read_part(&array, &region, &(struct sb_range){0, texts.count}, to);
}

/* Returns the length of the longest. Unless `to` is NULL, it gets each text in `bytes` bytes. */
static int64_t read_variable(hid_t dataset, const char *name, hid_t type, struct sb_range texts,
                             int64_t bytes, char *to)
{
    int64_t longest = 0;
    for (int64_t done = 0; done < texts.count; done += BATCH) {
        char *batch[BATCH] = {NULL};
        int64_t count = sb_min(BATCH, texts.count - done);
        read_range(dataset, name, type, (struct sb_range){texts.first + done, count}, batch);
        for (int64_t i = 0; i < count; i++) {
            const char *text = batch[i] ? batch[i] : "";
            longest = sb_max(longest, (int64_t)strlen(text));
            if (to)
                stpncpy(to + (done + i) * bytes, text, bytes);
            H5free_memory(batch[i]);
        }
    }
    return longest;
}

static void list_object(hid_t object, const char *path, void *catalogue)
{
    /* MATLAB keeps its own records under /#refs# and /#subsystem#. */
    if ((object >= 0 && H5Iget_type(object) != H5I_DATASET) || path[1] == '#')
        return;
    struct sb_entry *entry = sb_add_entry(catalogue, path);
    if (object < 0)
        return;
    hid_t type = H5Dget_type(object), space = H5Dget_space(object);
    entry->shape = sb_hdf5_shape(space);
    struct sb_hdf5_type readable = sb_hdf5_readable_type(type);
    entry->element = readable.element;
    if (readable.element != SB_ELEMENTS)
        H5Tclose(readable.memory);
    if (H5Tget_class(type) == H5T_STRING && entry->shape.axes == 1) {
        struct sb_range all = {0, entry->shape.length[0]};
        entry->text_bytes =
            1 + (H5Tis_variable_str(type) > 0 ? read_variable(object, path, type, all, 0, NULL)
                                              : (int64_t)H5Tget_size(type));
    }
    H5Sclose(space);
    H5Tclose(type);
}

void sb_hdf5_list(const char *path, struct sb_catalogue *catalogue)
{
    hid_t file = sb_hdf5_open(path);
    catalogue->main = sb_hdf5_attribute_text(file, ".", "main");
    catalogue->is_own = H5Aexists(file, "splitbox_version") > 0;
    sb_hdf5_visit(file, list_object, catalogue);
    H5Fclose(file);
}

void sb_hdf5_read_texts(struct sb_location location, struct sb_range texts, int64_t bytes, char *to)
{
    if (texts.count == 0)
        return;
    hid_t file = sb_hdf5_open(location.path);
    hid_t dataset = H5Dopen2(file, location.dataset, H5P_DEFAULT), type = H5Dget_type(dataset);
    if (type < 0)
        sb_refuse("%s:%s: %s", location.path, location.dataset, sb_hdf5_trouble().text);
    if (H5Tis_variable_str(type) > 0) {
        read_variable(dataset, location.path, type, texts, bytes, to);
    } else {
        hid_t ended = H5Tcopy(type);
        if (H5Tset_size(ended, bytes) < 0 || H5Tset_strpad(ended, H5T_STR_NULLTERM) < 0)
            sb_refuse("%s:%s: %s", location.path, location.dataset, sb_hdf5_trouble().text);
        read_range(dataset, location.path, ended, texts, to);
        H5Tclose(ended);
    }
    H5Tclose(type);
    H5Dclose(dataset);
    H5Fclose(file);
}
