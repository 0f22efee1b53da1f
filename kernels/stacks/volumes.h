/* Filters of volumes. A voxel beyond a face has the value of the nearest voxel on the face. The
 * filters run in the queue SB_COMPUTE. */
#ifndef SB_VOLUMES_H
#define SB_VOLUMES_H

#include "kernels/stacks/frames.h"

/* Whole volumes, or the same slices and rows of each volume. The source has all that the result
 * needs. */
struct sb_volumes {
    const void *source;
    void *result;
    int64_t count;
    int columns, source_rows, result_rows, source_slices, result_slices;
    int top, front; /* The result's first row and first slice, counted from the source's. */
};

/* The axes of a volume, in the order of its shape. A frame has only the last two. */
enum sb_image_axis { SB_Z_AXIS, SB_Y_AXIS, SB_X_AXIS, SB_IMAGE_AXES };

/* Sets result[z] to the sum of weights[i] source[z + start + i], in floats. Each volume has one
 * start and one set of weights in `taps`. A weight of 0 is skipped. The result has all the source's
 * rows. */
void sb_convolve_along_z(const struct sb_device *device, struct sb_volumes volumes,
                         struct sb_taps taps);

/* The taps along one axis of a filter that is the same for all volumes. They are on the host. */
struct sb_short_taps {
    int count, start;
    float weights[SB_MOST_FUSED_TAPS];
};

/* Filters along all three axes in one pass over the memory. Only a GPU has this function. Weights
 * of 0 are not skipped. Each count of taps must be odd, except that the largest count may be 2 or
 * 24. */
void sb_convolve_at_once(const struct sb_device *device, struct sb_volumes volumes,
                         const struct sb_short_taps taps[SB_IMAGE_AXES]);

/* Does what sb_find_edges() does, with the gradient along three axes. */
void sb_find_surfaces(const struct sb_device *device, struct sb_volumes volumes,
                      struct sb_sobel sobel);

/* The GPU's parts of the three functions above. */
void sb_cuda_convolve_along_z(const struct sb_device *device, struct sb_volumes volumes,
                              struct sb_taps taps);
void sb_cuda_convolve_at_once(const struct sb_device *device, struct sb_volumes volumes,
                              const struct sb_short_taps taps[SB_IMAGE_AXES]);
void sb_cuda_find_surfaces(const struct sb_device *device, struct sb_volumes volumes,
                           struct sb_sobel sobel);

#endif
