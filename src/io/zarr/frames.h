/* Presents an OME-Zarr image as an array [frames, y, x] or [y, x], just as an OME-TIFF file is
 * presented. A frame is one slice at one time, in the chosen channel. */
#ifndef SB_ZARR_FRAMES_H
#define SB_ZARR_FRAMES_H

#include "src/io/base/reader.h"
#include "src/io/zarr/ome.h"
#include "src/io/zarr/read.h"

struct sb_ome_frames {
    int stored_axes, axis[SB_OME_ROLES];
    int64_t length[SB_OME_ROLES]; /* 1 for a role that the array lacks. */
    int64_t channel;              /* The channel to read. */
    char arrangement[128];
};

/* Fills `frames`, which must be zeroed. Also sets the shape, chunk, geometry, channels and
 * arrangement of `file`. */
void sb_ome_arrange(struct sb_ome_frames *frames, const struct sb_ome_level *level,
                    const struct sb_zarr_layout *layout, struct sb_array_file *file);

/* `channel` is an index, SB_MEAN_CHANNEL or SB_NO_CHANNEL. Refuses a choice that does not suit the
 * image. Returns the axis along which the reader must take the mean, or -1. */
int sb_ome_choose_channel(struct sb_ome_frames *frames, int channel, const char *title);

/* Implements `read` of struct sb_array_file. */
void sb_ome_read(const struct sb_ome_frames *frames, struct sb_zarr_reader *reader, int threads,
                 const struct sb_subarray *region, void *elements);

#endif
