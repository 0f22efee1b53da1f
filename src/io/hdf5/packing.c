#include "src/io/hdf5/packing.h"

#include <stdlib.h>

static struct sb_few_numbers read_numbers(const void *dataset, const char *name)
{
    struct sb_few_numbers numbers = {0};
    hid_t attribute = H5Aopen(*(const hid_t *)dataset, name, H5P_DEFAULT);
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

/* Without a _FillValue, netCDF fills what was never written with a number near the end of the
 * type's range. */
static double default_mark(hid_t dataset)
{
    if (!is_netcdf(dataset) || H5Aexists(dataset, "_FillValue") > 0)
        return 0;
    hid_t creation = H5Dget_create_plist(dataset);
    double fill = 0;
    H5Pget_fill_value(creation, H5T_NATIVE_DOUBLE, &fill);
    H5Pclose(creation);
    return fill;
}

struct sb_packing sb_hdf5_packing(hid_t dataset, enum sb_element stored, const char *title,
                                  struct sb_index *index)
{
    char *is_unsigned = sb_hdf5_attribute_text(dataset, ".", "_Unsigned");
    struct sb_packed_array array = {
        .title = title,
        .stored = stored,
        .is_netcdf = is_netcdf(dataset),
        .says_unsigned = is_unsigned && strcasecmp(is_unsigned, "true") == 0,
        .default_mark = default_mark(dataset),
        .read_numbers = read_numbers,
        .context = &dataset,
    };
    free(is_unsigned);
    return sb_find_packing(&array, index);
}
