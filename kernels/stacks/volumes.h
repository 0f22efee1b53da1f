/* Filters of volumes, whose voxels beyond a face repeat the face. They run in SB_COMPUTE. */
#ifndef SB_VOLUMES_H
#define SB_VOLUMES_H

#include "kernels/stacks/frames.h"

/* Volumes, or the same slices and rows of each. The source has all that the result needs. */
struct sb_volumes {
    const void *source;
    void *result;
    int64_t count;
    int columns, source_rows, result_rows, source_slices, result_slices;
    int top, front; /* The result's first row and first slice, counted from the source's. */
};

/* The axes of a volume, in the order of its shape. A frame has only the last two. */
enum sb_image_axis { SB_Z_AXIS, SB_Y_AXIS, SB_X_AXIS, SB_IMAGE_AXES };

/* result[z] = the sum of weights[i] source[z + start + i], in floats. Each volume has one start and
 * one set of weights in `taps`. A weight of 0 is left out. The result has all the source's rows. */
void sb_convolve_along_z(const struct sb_device *device, struct sb_volumes volumes,
                         struct sb_taps taps);

/* The taps along one axis of a filter that is the same for all volumes. They are on the host. */
struct sb_short_taps {
    int count, start;
    float weights[SB_MOST_FUSED_TAPS];
};

/* Only for a GPU: filters along all three axes in one pass over its memory. No weight is left out.
 * A count is odd, or else it is 2 or 24 and no axis has a larger one. */
void sb_convolve_at_once(const struct sb_device *device, struct sb_volumes volumes,
                         const struct sb_short_taps taps[SB_IMAGE_AXES]);

/* As sb_find_edges(), with the gradient along three axes. */
void sb_find_surfaces(const struct sb_device *device, struct sb_volumes volumes,
                      struct sb_sobel sobel);

/* For the functions above. */
void sb_cuda_convolve_along_z(const struct sb_device *device, struct sb_volumes volumes,
                              struct sb_taps taps);
void sb_cuda_convolve_at_once(const struct sb_device *device, struct sb_volumes volumes,
                              const struct sb_short_taps taps[SB_IMAGE_AXES]);
void sb_cuda_find_surfaces(const struct sb_device *device, struct sb_volumes volumes,
                           struct sb_sobel sobel);

#endif
