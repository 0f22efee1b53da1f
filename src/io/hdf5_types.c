#include "src/io/hdf5_types.h"

#include "src/io/hdf5_common.h"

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
    H5Tset_ebias(type, 15);
    return type;
}

hid_t sb_hdf5_type_of(enum sb_element element)
{
    if (sb_elements[element].kind == 'c')
        return sb_hdf5_complex_type(sb_elements[element].precision, "r", "i");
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
