#include "src/io/hdf5/packing.h"

#include <math.h>
#include <stdlib.h>

/* Scales in the conventions of NeXus, of weather radars and of satellite products. */
static const char *const OTHER_SCALES[] = {"scaling_factor", "gain", "Slope", "ScaleFactor"};

struct numbers {
    int count;
    double values[SB_MOST_MARKS - 1];
    bool is_double, is_whole;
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
    numbers.is_whole = H5Tget_class(type) == H5T_INTEGER;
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

/* A mark or a limit has to be compared as the stored type holds it. */
static double as_stored(double number, enum sb_element stored, const struct sb_packing *packing)
{
    if (packing->is_unsigned && number < 0)
        return number + ldexp(1, 8 * sb_elements[stored].bytes);
    return stored == SB_FLOAT32 ? (float)number : number;
}

static void add_marks(hid_t dataset, const char *name, enum sb_element stored,
                      struct sb_packing *packing)
{
    struct numbers marks = read_numbers(dataset, name);
    struct sb_scaling *scaling = &packing->scaling;
    for (int i = 0; i < marks.count && scaling->mark_count < SB_MOST_MARKS; i++) {
        if (!isnan(marks.values[i]))
            scaling->marks[scaling->mark_count++] = as_stored(marks.values[i], stored, packing);
    }
}

/* Of packed integers. Limits that are floats are passed over, for they mean the unpacked values in
 * some archives. */
static void add_range(hid_t dataset, enum sb_element stored, struct sb_packing *packing)
{
    struct numbers both = read_numbers(dataset, "valid_range");
    struct numbers least = both.count == 2 ? both : read_numbers(dataset, "valid_min");
    struct numbers most = both.count == 2 ? both : read_numbers(dataset, "valid_max");
    bool has_least = least.count > 0 && least.is_whole, has_most = most.count > 0 && most.is_whole;
    struct sb_scaling *scaling = &packing->scaling;
    scaling->least = has_least ? as_stored(least.values[0], stored, packing) : -INFINITY;
    scaling->most = has_most ? as_stored(most.values[most.count - 1], stored, packing) : INFINITY;
    scaling->has_range = (has_least || has_most) && scaling->least <= scaling->most;
}

/* Without a _FillValue, netCDF fills what was never written with a number near the end of the
 * type's range. Its readers take that number for data only in bytes. */
static void add_default_mark(hid_t dataset, enum sb_element stored, struct sb_packing *packing)
{
    if (!is_netcdf(dataset) || H5Aexists(dataset, "_FillValue") > 0 || packing->is_unsigned ||
        sb_elements[stored].bytes == 1)
        return;
    hid_t creation = H5Dget_create_plist(dataset);
    double fill = 0;
    H5Pget_fill_value(creation, H5T_NATIVE_DOUBLE, &fill);
    H5Pclose(creation);
    if (fabs(fill) > 0)
        packing->scaling.marks[packing->scaling.mark_count++] = fill;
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
    bool has_nan = !is_integer(stored) || scaling->slope != 1 || scaling->intercept != 0;
    if (has_nan)
        add_default_mark(dataset, stored, &packing);
    if (has_nan && is_integer(stored))
        add_range(dataset, stored, &packing);
    add_marks(dataset, "_FillValue", stored, &packing);
    add_marks(dataset, "missing_value", stored, &packing);
    if (scaling->mark_count > 0 && !has_nan) {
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
