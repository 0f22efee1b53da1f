/* The correction of a camera's frames. The kernels run in SB_COMPUTE. */
#ifndef SB_KERNELS_CORRECTION_H
#define SB_KERNELS_CORRECTION_H

#include "kernels/stacks/frames.h"

/* The calibration images, which apply to every frame. They have the same rows as the source, and
 * each may be NULL. */
struct sb_calibration {
    float *dark, *gain; /* A pixel becomes (raw - dark) gain. */
    uint8_t *mask;      /* A sum takes only the pixels where this is not 0. */
};

struct sb_pixel_rule {
    bool is_uint16; /* The source has that type, or else float32. */
    /* A pixel further than `threshold` from the median of its 3 x 3 neighbourhood becomes that
     * median. The source must then have no NaN. */
    bool despeckles;
    float threshold;
    /* A counter in the device's memory. sb_correct_frames() adds the number of replaced pixels to
     * it. */
    int64_t *replaced;
    struct sb_calibration calibration;
};

/* Writes the corrected frames as floats. Each is multiplied by its scale, unless `scales` is NULL.
 */
void sb_correct_frames(const struct sb_device *device, struct sb_frames frames,
                       struct sb_pixel_rule rule, const float *scales);

/* Adds up the corrected pixels of each frame in double precision, without writing the frames. The
 * order of the terms depends only on the device and on the shape of a frame. `partial_sums` needs
 * sb_count_partial_sums() entries for each frame. */
void sb_sum_corrected_frames(const struct sb_device *device, struct sb_frames frames,
                             struct sb_pixel_rule rule, double *partial_sums, double *sums);

int64_t sb_count_partial_sums(const struct sb_device *device, int64_t rows, int64_t columns);

/* On a GPU, each thread takes a small tile of pixels, and each warp makes one partial sum. The tile
 * is one pixel wide if the number of columns is not a multiple of SB_CORRECTION_WIDTH. */
enum { SB_CORRECTION_ROWS = 4, SB_CORRECTION_WIDTH = 4, SB_FEWEST_TILES_IN_A_WARP = 30 };

static inline int sb_correction_width(int64_t columns)
{
    return columns % SB_CORRECTION_WIDTH == 0 ? SB_CORRECTION_WIDTH : 1;
}

static inline int64_t sb_correction_tiles(int64_t rows, int64_t columns)
{
    return sb_ceil_div(rows, SB_CORRECTION_ROWS) * (columns / sb_correction_width(columns));
}

/* The GPU's parts of sb_correct_frames() and sb_sum_corrected_frames(). */
void sb_cuda_correct_frames(const struct sb_device *device, struct sb_frames frames,
                            struct sb_pixel_rule rule, const float *scales);
void sb_cuda_sum_corrected_frames(const struct sb_device *device, struct sb_frames frames,
                                  struct sb_pixel_rule rule, double *partial_sums, double *sums);

#endif
