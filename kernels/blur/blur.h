/* Convolves images with a kernel that changes across the image, by FFTs of overlapping tiles.
 *
 * The kernel is given at the nodes of a coarse grid. Each node has a window, which is the weight
 * that the node's kernel has at each pixel. A window is the product of a function of y and a
 * function of x. So the rows of a tile are transformed once for each column of nodes, and only the
 * tile's columns are transformed for every node. Two tiles that lie side by side are the real and
 * the imaginary part of one transform. */
#ifndef SB_BLUR_H
#define SB_BLUR_H

#include "kernels/base/device.h"

/* A GPU transforms only tiles whose side is SB_GPU_TILE. A spectrum is stored as [x / group][y][x %
 * group], where the group is SB_COLUMN_GROUP. */
enum { SB_GPU_TILE = 128, SB_COLUMN_GROUP = 4 };

/* Says how one axis is cut into tiles. A strip is the part of the axis that one transform holds,
 * which is one tile along y and two tiles along x. A strip has one term for each node whose window
 * reaches into it. */
struct sb_blur_tiling {
    int length;       /* The length of a transform, which is a multiple of SB_COLUMN_GROUP. */
    int step;         /* The distance between tiles, and so the number of results of each. */
    int first_result; /* The index of a tile's first result within its transform. */
    int origin;       /* The place in the source at which the first tile begins. */
    /* The lengths of the source and of the result along this axis. */
    int sources, results;
    int strips, terms;
    const int32_t *first_terms; /* [strips + 1] */
    const int32_t *nodes;       /* [terms] */
    const float *windows;       /* [terms][length][tiles in a strip] */
};

/* Describes a blur or its adjoint. In the blur, each window multiplies the source, and the source's
 * edge pixels repeat beyond the edge. In the adjoint, each window multiplies the result, the
 * spectra are conjugated, and the source is 0 beyond its edge. */
struct sb_blurring {
    struct sb_blur_tiling down, across;
    /* The kernels' spectra, as [nodes down][nodes across]. They have been divided by the size of a
     * tile. */
    const float *spectra;
    int nodes_across;
    bool is_adjoint;
    bool adds; /* The blur is added to the result, and does not replace it. */
};

/* Returns the size of the work area for blurring `frames` frames at once. */
int64_t sb_blurring_work_bytes(const struct sb_device *device, const struct sb_blurring *blurring,
                               int64_t frames);

/* Blurs the frames, in the queue SB_COMPUTE. */
__attribute__((nonnull)) void sb_blur(const struct sb_device *device,
                                      const struct sb_blurring *blurring, const float *source,
                                      float *result, int64_t frames, void *work);

/* The rest of this file serves only the two functions above. A GPU keeps the spectra of the rows of
 * a strip or of a term as [x / group][pitch][x % group]. */
void sb_cuda_blur(const struct sb_device *device, const struct sb_blurring *blurring,
                  const float *source, float *result, int64_t frames, void *work);

static inline int sb_row_pitch(int rows)
{
    return (int)sb_round_up(rows, 4);
}

static inline int64_t sb_row_spectra_bytes(int64_t strips, int rows)
{
    return strips * sb_row_pitch(rows) * SB_GPU_TILE * sb_complex_bytes(SB_SINGLE);
}

#endif
