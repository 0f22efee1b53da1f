/* Reads and writes Zarr stores. A store is a folder with metadata in JSON, and with a file for each
 * chunk or shard. A shard is a file that holds several chunks and their index. */
#ifndef SB_ZARR_FORMAT_H
#define SB_ZARR_FORMAT_H

#include "src/base/allocation.h"
#include "src/io/base/reader.h"
#include "src/io/base/writer.h"

/* The reader recognises a store by its path, and ignores the bytes of struct sb_file_start. */
extern const struct sb_format sb_zarr_format;

/* Both writers write Zarr version 3. The OME writer also adds a pyramid of coarser copies of the
 * first dataset, and describes it as OME-Zarr 0.5. */
extern const struct sb_writer sb_zarr_writer, sb_ome_zarr_writer;

/* Rewrites a location such as "x.zarr/a/" as "x.zarr:/a", so that its path is that of the store.
 * Other locations stay as they are. */
void sb_zarr_respell(struct sb_location *location);

/* Returns the versions of the libraries that decompress chunks. */
struct sb_text sb_zarr_version(void);

#endif
