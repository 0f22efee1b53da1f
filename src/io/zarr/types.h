/* The names that version 3 of Zarr gives to data types. */
#ifndef SB_ZARR_TYPES_H
#define SB_ZARR_TYPES_H

#include "src/io/base/element.h"

const char *sb_zarr_type_name(enum sb_element element);

/* Returns the element type of this name, or SB_ELEMENTS if splitbox has no such type. */
enum sb_element sb_zarr_find_type(const char *name);

#endif
