/* The pointwise steps of blur and deblur on volumes, whose convolutions are transforms of a whole
 * box. They run in the queue SB_COMPUTE. lucy.h explains the symbols x, y, A and B.
 *
 * Along each axis, a box has a margin, the volume, a second margin, and padding up to a length that
 * is fast to transform. The volume with its margins is called the extended volume. Its length is
 * that of the volume plus that of the kernel, less one. So the convolution never wraps round the
 * box for a voxel of the volume. */
#ifndef SB_BLUR_VOLUMES_H
#define SB_BLUR_VOLUMES_H

#include "kernels/blur/lucy.h"

/* The lengths of the volume and of the kernel along one axis of a struct sb_grid. A tap is one
 * element of the kernel. */
struct sb_volume_axis {
    int voxels, taps;
};

/* Returns the number of cells before the volume. The kernel's centre is tap number taps / 2. */
SB_POINT int sb_margin(struct sb_volume_axis axis)
{
    return (axis.taps - 1) / 2;
}

SB_POINT int sb_extended_length(struct sb_volume_axis axis)
{
    return axis.voxels + axis.taps - 1;
}

SB_POINT int sb_voxel_nearest(struct sb_volume_axis axis, int cell)
{
    int voxel = cell - sb_margin(axis);
    return voxel < 0 ? 0 : voxel < axis.voxels ? voxel : axis.voxels - 1;
}

/* Returns a cell's entry in a table of the coverage A'1, which is the share of the cell's light
 * that falls into the volume. The coverage changes only near the ends of an axis, so all cells in
 * the middle share one entry. The padding has the entry of the last cell before it. */
SB_POINT int sb_coverage_entry(struct sb_volume_axis axis, int cell)
{
    int last = sb_extended_length(axis) - 1, inner = axis.taps - 1;
    int shared = axis.voxels > axis.taps ? axis.voxels - axis.taps : 0;
    cell = cell < last ? cell : last;
    return cell <= inner ? cell : cell - shared > inner ? cell - shared : inner;
}

/* The brightness of one volume, as found from the sums over its voxels. */
struct sb_volume_level {
    float mean;
    float noise; /* The approximate rounding error of a convolution. It is positive. */
};

/* A rank's part of the volumes that are transformed together. */
struct sb_blur_volumes {
    struct sb_grid grid; /* The field of the box. */
    struct sb_volume_axis axes[3];
    struct sb_grid observed; /* The voxels that are nearest to the rank's cells. */

    /* The rest is for Richardson-Lucy. */
    float *estimate; /* It is laid out as the box is, and is 0 in the padding. */
    const struct sb_volume_level *levels;
    float background;
    /* The weights are 1 / A'1, or 0 where the estimate stays as it is. Along the first two axes,
     * they cover the rank's entries of sb_coverage_entry(). Their rows are as long as the box's. */
    struct sb_grid weights;
};

/* Fills the box with the observed volumes and their repeated edges. */
void sb_extend_volumes(const struct sb_device *device, const struct sb_blur_volumes *volumes);

/* Fills both the box and the estimate in the same way, but with 0 in place of negative voxels. */
void sb_start_from_input(const struct sb_device *device, const struct sb_blur_volumes *volumes);

/* Sets the estimate to the volume's mean. Ax is then the mean too, so no convolution is needed. The
 * function fills the box with what sb_comparison_step() would make of that Ax. */
void sb_start_from_mean(const struct sb_device *device, const struct sb_blur_volumes *volumes);

/* Returns the step that replaces Ax by y / (Ax + B) - 1 within the volume, and by 0 outside it.
 * Each step of this file keeps a pointer to its argument, which must outlive the step. */
struct sb_cell_step sb_comparison_step(const struct sb_blur_volumes *volumes);

/* Returns the step that corrects the estimate. The box must hold A' of the comparison's result. The
 * step also puts the new estimate into the box. */
struct sb_cell_step sb_correction_step(const struct sb_blur_volumes *volumes);

/* The rank's modes of one kernel. A convolution multiplies the spectrum by these modes, and its
 * adjoint multiplies by their conjugates. */
struct sb_response {
    const float *modes;
    float real_scale, imaginary_scale;
};

struct sb_mode_step sb_response_step(const struct sb_response *response);

#endif
