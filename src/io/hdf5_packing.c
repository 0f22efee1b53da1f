#include "src/io/hdf5_packing.h"

#include <math.h>
#include <stdlib.h>

/* Scales in the conventions of NeXus, of weather radars and of satellite products. */
static const char *const OTHER_SCALES[] = {"scaling_factor", "gain", "Slope", "ScaleFactor"};

struct numbers {
    int count;
    double values[SB_MOST_MARKS - 1];
    bool is_double;
};

/* The count is 0 if there is no such attribute, and -1 if it is not a few numbers. */
static struct numbers read_numbers(hid_t dataset, const char *name)
{
    struct numbers numbers = {0};
    hid_t attribute = H5Aopen(dataset, name, H5P_DEFAULT);
    if (attribute < 0)
        return numbers;
    hid_t type = H5Aget_type(attribute), space = H5Aget_space(attribute);
    hssize_t count = H5Sget_simple_extent_npoints(space);
    bool is_read = count <= SB_LENGTH(numbers.values) &&
                   H5Aread(attribute, H5T_NATIVE_DOUBLE, numbers.values) >= 0;
    numbers.count = is_read ? (int)count : -1;
    numbers.is_double = H5Tget_class(type) == H5T_FLOAT && H5Tget_size(type) >= sizeof(double);
    H5Sclose(space);
    H5Tclose(type);
    H5Aclose(attribute);
    return numbers;
}

static bool is_netcdf(hid_t dataset)
{
    return H5Aexists_by_name(dataset, "/", "_NCProperties", H5P_DEFAULT) > 0 ||
           H5Aexists(dataset, "_Netcdf4Coordinates") > 0 || H5Aexists(dataset, "_FillValue") > 0;
}

static bool is_integer(enum sb_element element)
{
    return sb_elements[element].kind == 'i' || sb_elements[element].kind == 'u';
}

static void read_scale(hid_t dataset, enum sb_element stored, const char *title,
                       struct sb_scaling *scaling, struct sb_index *index)
{
    struct numbers slope = read_numbers(dataset, "scale_factor");
    struct numbers intercept = read_numbers(dataset, "add_offset");
    if (abs(slope.count) + abs(intercept.count) == 0)
        return;
    if (slope.count < 0 || slope.count > 1 || intercept.count < 0 || intercept.count > 1) {
        sb_add_warning(
            index, "%s: its scale_factor or add_offset is not one number, and neither is applied",
            title);
        return;
    }
    /* To a cosmologist, the scale factor is the size of the universe. */
    if (!is_integer(stored) && intercept.count == 0 && !is_netcdf(dataset)) {
        if (slope.values[0] != 1)
            sb_add_warning(
                index,
                "%s: its scale_factor of %g is not applied, since this is not packed netCDF data",
                title, slope.values[0]);
        return;
    }
    scaling->slope = slope.count ? slope.values[0] : 1;
    scaling->intercept = intercept.values[0];
    if (is_integer(stored) && (slope.is_double || intercept.is_double))
        scaling->precision = SB_DOUBLE;
}

/* A mark has to be compared as the stored type holds it. */
static void add_marks(hid_t dataset, const char *name, enum sb_element stored,
                      struct sb_packing *packing)
{
    struct numbers marks = read_numbers(dataset, name);
    struct sb_scaling *scaling = &packing->scaling;
    for (int i = 0; i < marks.count && scaling->mark_count < SB_MOST_MARKS; i++) {
        double mark = stored == SB_FLOAT32 ? (float)marks.values[i] : marks.values[i];
        if (packing->is_unsigned && mark < 0)
            mark += ldexp(1, 8 * sb_elements[stored].bytes);
        if (!isnan(mark))
            scaling->marks[scaling->mark_count++] = mark;
    }
}

struct sb_packing sb_hdf5_packing(hid_t dataset, enum sb_element stored, const char *title,
                                  struct sb_index *index)
{
    struct sb_packing packing = {{1, 0, sb_elements[stored].precision}};
    struct sb_scaling *scaling = &packing.scaling;
    char *is_unsigned = sb_hdf5_attribute_text(dataset, ".", "_Unsigned");
    packing.is_unsigned =
        sb_elements[stored].kind == 'i' && is_unsigned && strcasecmp(is_unsigned, "true") == 0;
    free(is_unsigned);

    read_scale(dataset, stored, title, scaling, index);
    add_marks(dataset, "_FillValue", stored, &packing);
    add_marks(dataset, "missing_value", stored, &packing);
    if (scaling->mark_count > 0 && is_integer(stored) && scaling->slope == 1 &&
        scaling->intercept == 0) {
        sb_add_warning(index,
                       "%s: declares that %.0f means no data, but integers have no NaN, so it is "
                       "read as a number",
                       title, scaling->marks[0]);
        scaling->mark_count = 0;
    }
    for (int i = 0; i < SB_LENGTH(OTHER_SCALES); i++) {
        struct numbers scale = read_numbers(dataset, OTHER_SCALES[i]);
        if (scale.count > 0 && scale.values[0] != 1)
            sb_add_warning(index, "%s: its %s of %g is not applied; the stored values are read",
                           title, OTHER_SCALES[i], scale.values[0]);
    }
    return packing;
}
