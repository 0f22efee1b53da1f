#include "src/io/hdf5/types.h"

#include <strings.h>

enum { HALF_BIAS = 15 };

static hid_t bool_type(void)
{
    hid_t type = H5Tenum_create(H5T_NATIVE_INT8);
    H5Tenum_insert(type, "FALSE", &(int8_t){0});
    H5Tenum_insert(type, "TRUE", &(int8_t){1});
    return type;
}

static hid_t half_type(void)
{
    hid_t type = H5Tcopy(H5T_NATIVE_FLOAT);
    H5Tset_fields(type, 15, 10, 5, 0, 10);
    H5Tset_size(type, 2);
    H5Tset_ebias(type, HALF_BIAS);
    return type;
}

static hid_t complex_type(enum sb_precision precision, const char *re, const char *im)
{
    hid_t part = precision == SB_SINGLE ? H5T_NATIVE_FLOAT : H5T_NATIVE_DOUBLE;
    hid_t type = H5Tcreate(H5T_COMPOUND, sb_complex_bytes(precision));
    H5Tinsert(type, re, 0, part);
    H5Tinsert(type, im, sb_real_bytes(precision), part);
    return type;
}

hid_t sb_hdf5_type_of(enum sb_element element)
{
    if (sb_elements[element].kind == 'c')
        return complex_type(sb_elements[element].precision, "r", "i");
    if (element == SB_BOOL)
        return bool_type();
    if (element == SB_FLOAT16)
        return half_type();
    const hid_t native[SB_ELEMENTS] = {
        [SB_INT8] = H5T_NATIVE_INT8,     [SB_UINT8] = H5T_NATIVE_UINT8,
        [SB_INT16] = H5T_NATIVE_INT16,   [SB_UINT16] = H5T_NATIVE_UINT16,
        [SB_INT32] = H5T_NATIVE_INT32,   [SB_UINT32] = H5T_NATIVE_UINT32,
        [SB_INT64] = H5T_NATIVE_INT64,   [SB_UINT64] = H5T_NATIVE_UINT64,
        [SB_FLOAT32] = H5T_NATIVE_FLOAT, [SB_FLOAT64] = H5T_NATIVE_DOUBLE,
    };
    return H5Tcopy(native[element]);
}

hid_t sb_hdf5_text_type(int64_t bytes)
{
    hid_t type = H5Tcopy(H5T_C_S1);
    H5Tset_size(type, bytes);
    H5Tset_cset(type, H5T_CSET_UTF8);
    return type;
}

static const struct sb_hdf5_type UNREADABLE = {SB_ELEMENTS, H5I_INVALID_HID};

static struct sb_hdf5_type integer_type(hid_t stored)
{
    hid_t memory = H5Tget_native_type(stored, H5T_DIR_ASCEND);
    int64_t bytes = (int64_t)H5Tget_size(memory);
    /* h5py's bool is an enumeration of FALSE and TRUE. */
    bool is_bool = H5Tget_class(stored) == H5T_ENUM && bytes == 1 && H5Tget_nmembers(stored) == 2 &&
                   H5Tget_member_index(stored, "TRUE") >= 0;
    const char *kind = H5Tget_sign(stored) == H5T_SGN_NONE ? "u" : "i";
    return (struct sb_hdf5_type){is_bool ? SB_BOOL : sb_find_element(*kind, bytes), memory};
}

static struct sb_hdf5_type float_type(hid_t stored)
{
    enum sb_element element = sb_find_element('f', (int64_t)H5Tget_size(stored));
    if (element == SB_ELEMENTS)
        return UNREADABLE;
    if (element == SB_FLOAT16 && H5Tget_ebias(stored) != HALF_BIAS)
        element = SB_FLOAT32; /* bfloat16 and its kin, which HDF5 can widen. */
    return (struct sb_hdf5_type){element, sb_hdf5_type_of(element)};
}

static struct sb_hdf5_type real_type(hid_t stored)
{
    switch (H5Tget_class(stored)) {
    case H5T_INTEGER:
    case H5T_ENUM:
        return integer_type(stored);
    case H5T_FLOAT:
        return float_type(stored);
    default:
        return UNREADABLE;
    }
}

static enum sb_element member_element(hid_t compound, unsigned index)
{
    hid_t member = H5Tget_member_type(compound, index);
    struct sb_hdf5_type type = real_type(member);
    H5Tclose(member);
    if (type.element != SB_ELEMENTS)
        H5Tclose(type.memory);
    return type.element;
}

static bool are_parts(const char *re, const char *im)
{
    static const char *const names[][2] = {
        {"r", "i"}, {"re", "im"}, {"real", "imag"}, {"real", "imaginary"}};
    for (int i = 0; i < SB_LENGTH(names); i++) {
        if (strcasecmp(re, names[i][0]) == 0 && strcasecmp(im, names[i][1]) == 0)
            return true;
    }
    return false;
}

struct sb_hdf5_type sb_hdf5_readable_type(hid_t stored)
{
    if (H5Tget_class(stored) != H5T_COMPOUND)
        return real_type(stored);
    enum sb_element part = H5Tget_nmembers(stored) == 2 ? member_element(stored, 0) : SB_ELEMENTS;
    if (part == SB_ELEMENTS || part != member_element(stored, 1))
        return UNREADABLE;

    struct sb_hdf5_type type = UNREADABLE;
    struct sb_number number = {sb_elements[part].precision, true};
    char *names[] = {H5Tget_member_name(stored, 0), H5Tget_member_name(stored, 1)};
    for (int re = 0; re < 2; re++) {
        if (are_parts(names[re], names[1 - re]))
            type = (struct sb_hdf5_type){sb_element_of(number),
                                         complex_type(number.precision, names[re], names[1 - re])};
    }
    H5free_memory(names[0]);
    H5free_memory(names[1]);
    return type;
}
