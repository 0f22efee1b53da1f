#include "src/io/zarr/types.h"

#include <string.h>

/* Zarr's names are NumPy's. */
const char *sb_zarr_type_name(enum sb_element element)
{
    return sb_elements[element].name;
}

enum sb_element sb_zarr_find_type(const char *name)
{
    enum sb_element element = 0;
    while (element < SB_ELEMENTS && strcmp(sb_zarr_type_name(element), name) != 0)
        element++;
    return element;
}
