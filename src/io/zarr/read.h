/* Reads regions of a Zarr array with a team of threads. Any call may refuse. */
#ifndef SB_ZARR_READ_H
#define SB_ZARR_READ_H

#include "src/io/zarr/layout.h"

struct sb_zarr_reader;

/* If `mean_axis` is not negative, index 0 of that axis reads as the mean along the axis. The layout
 * and the folder's name must outlast the reader. */
struct sb_zarr_reader *sb_zarr_open_reader(const struct sb_zarr_layout *layout, const char *folder,
                                           int mean_axis);
void sb_zarr_close_reader(struct sb_zarr_reader *reader);

/* These return the element type that the reader gives, and the host memory that each of its threads
 * takes. */
enum sb_element sb_zarr_read_element(const struct sb_zarr_reader *reader);
int64_t sb_zarr_thread_bytes(const struct sb_zarr_reader *reader);

/* Reads a region into `elements`, where neighbours along each axis lie `strides` bytes apart. Each
 * chunk that the region touches is decoded once, and no other chunk is read. */
void sb_zarr_read(struct sb_zarr_reader *reader, int threads, const struct sb_subarray *region,
                  const int64_t *strides, void *elements);

#endif
