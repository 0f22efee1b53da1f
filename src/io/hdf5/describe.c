/* HDF5 objects and attributes as text. */
#include <stdlib.h>
#include <string.h>

#include "src/base/allocation.h"
#include "src/base/error.h"
#include "src/io/hdf5/common.h"
#include "src/io/hdf5/types.h"

/* A longer attribute is described, not printed. A command can read as many values as perturb has
 * redshifts. */
enum { MOST_VALUES = 1000, MOST_VALUES_SHOWN = 16 };

static void print_strings(FILE *out, hid_t attribute, hid_t type, int64_t count)
{
    bool variable = H5Tis_variable_str(type) > 0;
    int64_t bytes = variable ? (int64_t)sizeof(char *) : (int64_t)H5Tget_size(type);
    void *values = sb_allocate(count * bytes);
    if (H5Aread(attribute, type, values) < 0)
        count = 0;
    for (int64_t i = 0; i < count; i++) {
        fputs(i ? ", " : "", out);
        if (variable) {
            char *text = ((char **)values)[i];
            fputs(text ? text : "", out);
            H5free_memory(text);
        } else {
            fprintf(out, "%.*s", (int)bytes, (char *)values + i * bytes);
        }
    }
    free(values);
}

static void print_numbers(FILE *out, hid_t attribute, struct sb_hdf5_type type, int64_t count)
{
    double stored[2 * MOST_VALUES];
    if (H5Aread(attribute, type.memory, stored) >= 0)
        sb_print_numbers(out, type.element, stored, count);
}

static const char *type_name(hid_t type)
{
    struct sb_hdf5_type readable = sb_hdf5_readable_type(type);
    if (readable.element == SB_ELEMENTS)
        return H5Tget_class(type) == H5T_STRING ? "text" : "of a type that splitbox does not read";
    H5Tclose(readable.memory);
    return sb_elements[readable.element].name;
}

static void print_value(FILE *out, hid_t attribute, int most)
{
    hid_t type = H5Aget_type(attribute), space = H5Aget_space(attribute);
    struct sb_shape shape = sb_hdf5_shape(space);
    int64_t count = sb_shape_size(&shape);
    struct sb_hdf5_type readable = sb_hdf5_readable_type(type);

    if (count <= most && H5Tget_class(type) == H5T_STRING)
        print_strings(out, attribute, type, count);
    else if (count <= most && readable.element != SB_ELEMENTS)
        print_numbers(out, attribute, readable, count);
    else
        fprintf(out, "(%s %s)", sb_shape_text(&shape).text, type_name(type));

    if (readable.element != SB_ELEMENTS)
        H5Tclose(readable.memory);
    H5Sclose(space);
    H5Tclose(type);
}

static char *attribute_text(hid_t object, const char *path, const char *name, int most)
{
    hid_t attribute = H5Aopen_by_name(object, path, name, H5P_DEFAULT, H5P_DEFAULT);
    if (attribute < 0)
        return NULL;
    char *text = NULL;
    size_t length = 0;
    FILE *out = open_memstream(&text, &length);
    if (!out)
        sb_fault("out of host memory");
    print_value(out, attribute, most);
    fclose(out);
    H5Aclose(attribute);
    return text;
}

char *sb_hdf5_attribute_text(hid_t object, const char *path, const char *name)
{
    return attribute_text(object, path, name, MOST_VALUES);
}

static herr_t print_attribute(hid_t object, const char *name, const H5A_info_t *info, void *out)
{
    (void)info;
    char *text = attribute_text(object, ".", name, MOST_VALUES_SHOWN);
    if (text && strchr(text, '\n')) {
        fprintf(out, "    %s =\n", name);
        char *rest = NULL;
        for (char *line = strtok_r(text, "\n", &rest); line; line = strtok_r(NULL, "\n", &rest))
            fprintf(out, "        %s\n", line);
    } else if (text) {
        fprintf(out, "    %s = %s\n", name, text);
    }
    free(text);
    return 0;
}

static void print_attributes(hid_t object, FILE *out)
{
    H5Aiterate2(object, H5_INDEX_NAME, H5_ITER_INC, NULL, print_attribute, out);
}

static void print_object(hid_t object, const char *path, void *out)
{
    if (object < 0) {
        fprintf(out, "%s: %s\n", path,
                sb_hdf5_is_too_new() ? sb_hdf5_trouble().text : "a link that leads nowhere");
        return;
    }
    if (H5Iget_type(object) == H5I_DATASET) {
        hid_t type = H5Dget_type(object), space = H5Dget_space(object);
        struct sb_shape shape = sb_hdf5_shape(space);
        fprintf(out, "%s: %s %s\n", path, sb_shape_text(&shape).text, type_name(type));
        H5Sclose(space);
        H5Tclose(type);
    } else {
        fprintf(out, "%s: %s\n", path, H5Iget_type(object) == H5I_GROUP ? "group" : "named type");
    }
    print_attributes(object, out);
}

void sb_hdf5_describe(struct sb_location location, FILE *out)
{
    hid_t file = sb_hdf5_open(location.path);
    if (location.dataset) {
        hid_t object = H5Oopen(file, location.dataset, H5P_DEFAULT);
        if (object < 0 && sb_hdf5_is_too_new())
            sb_refuse("%s:%s: %s", location.path, location.dataset, sb_hdf5_trouble().text);
        if (object < 0)
            sb_refuse("%s:%s: no such dataset; 'splitbox info %s' lists them", location.path,
                      location.dataset, location.path);
        print_object(object, location.dataset, out);
        H5Oclose(object);
    } else {
        fprintf(out, "%s: HDF5\n", location.path);
        print_attributes(file, out);
        sb_hdf5_visit(file, print_object, out);
    }
    H5Fclose(file);
}
