/* An OME-Zarr image as an array of [frames, y, x] or of [y, x], as an OME-TIFF is one. A frame is
 * one slice of one time, in one channel. */
#ifndef SB_ZARR_FRAMES_H
#define SB_ZARR_FRAMES_H

#include "src/io/base/reader.h"
#include "src/io/zarr/ome.h"
#include "src/io/zarr/read.h"

struct sb_ome_frames {
    int stored_axes, axis[SB_OME_ROLES];
    int64_t length[SB_OME_ROLES]; /* 1 for a role that the array lacks. */
    int64_t channel;              /* The one to read. */
    char arrangement[128];
};

/* Fills zeroed frames, and gives `file` their shape, chunk, geometry, channels and arrangement. */
void sb_ome_arrange(struct sb_ome_frames *frames, const struct sb_ome_level *level,
                    const struct sb_zarr_layout *layout, struct sb_array_file *file);

/* `channel` is an index, SB_MEAN_CHANNEL or SB_NO_CHANNEL. Refuses what does not suit the image.
 * Returns the axis along which the reader must take the mean, or -1. */
int sb_ome_choose_channel(struct sb_ome_frames *frames, int channel, const char *title);

/* Does what `file->read` promises. */
void sb_ome_read(const struct sb_ome_frames *frames, struct sb_zarr_reader *reader, int threads,
                 const struct sb_subarray *region, void *elements);

#endif
