#ifndef SB_ZARR_DESCRIBE_H
#define SB_ZARR_DESCRIBE_H

#include "src/io/base/reader.h"

/* Prints the arrays and images at and below a location, with their attributes. It may refuse. */
void sb_zarr_describe(struct sb_location location, FILE *out);

#endif
