/* The writers of Zarr stores, in version 3. */
#ifndef SB_ZARR_OUTPUT_H
#define SB_ZARR_OUTPUT_H

#include "src/io/base/writer.h"

/* The second adds a pyramid of its first dataset, and describes that as OME-Zarr 0.5. */
extern const struct sb_writer sb_zarr_writer, sb_ome_zarr_writer;

#endif
