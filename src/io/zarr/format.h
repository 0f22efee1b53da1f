/* Zarr stores: folders with metadata in JSON, and with a file for each chunk or shard. */
#ifndef SB_ZARR_FORMAT_H
#define SB_ZARR_FORMAT_H

#include "src/io/base/reader.h"
#include "src/io/base/writer.h"

/* It recognises a folder by its path, and looks at no bytes. */
extern const struct sb_format sb_zarr_format;

/* Both write version 3. The second adds a pyramid of its first dataset, and describes that as
 * OME-Zarr 0.5. */
extern const struct sb_writer sb_zarr_writer, sb_ome_zarr_writer;

/* Spells "x.zarr/a/" as "x.zarr:/a", so that the path is the store's. Other locations stay as they
 * are. */
void sb_zarr_respell(struct sb_location *location);

/* The versions of the libraries that decompress chunks. */
struct sb_text sb_zarr_version(void);

#endif
