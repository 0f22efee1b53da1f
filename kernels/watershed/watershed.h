/* The stages of a watershed by steepest descent. They are listed in the order in which they run,
 * and all use the queue SB_COMPUTE.
 *
 * The image is seen as a landscape, called the relief, in which each voxel has a level. Water flows
 * from a voxel to its lowest neighbour, and a basin is all that drains into one minimum. A voxel
 * with a lower neighbour is a way down. On a plateau of equal levels, water flows towards the
 * nearest way down. */
#ifndef SB_WATERSHED_H
#define SB_WATERSHED_H

#include "kernels/base/device.h"
#include "kernels/regions/voxels.h"

/* The distance of a voxel from which no way down can be reached. */
#define SB_NO_WAY INT32_MAX

/* The arrays of a watershed. Only the own layers (see kernels/regions/voxels.h) are computed. */
struct sb_relief {
    struct sb_voxels voxels;
    struct sb_values image;
    double sign;      /* A sign of -1 turns the image upside down. */
    double min_value; /* A voxel is left out if the image is below this, or if the mask is 0. */
    struct sb_values mask, markers;

    /* The levels have the image's precision, and are infinite where a voxel is left out. */
    void *levels;
    /* Each voxel has a mark. At first, the mark is ~i if the voxel drains to its lower neighbour i,
     * and 0 if the voxel is left out. Any other voxel's mark is its distance from a way down. In
     * the end, the mark is the number of the voxel's tree. */
    int32_t *marks;
    /* Its size is sb_relief_scratch_bytes(). It need not be kept from one stage to the next. */
    void *scratch;
};

int64_t sb_relief_scratch_bytes(const struct sb_voxels *voxels);

/* Returns the index of the first marker that is not a whole number from 0 to INT32_MAX, or -1 if
 * all are good. */
int64_t sb_find_bad_marker(const struct sb_device *device, const struct sb_relief *relief);

/* One of these two functions sets the starting levels. sb_raise_levels() puts them `depth` above
 * the image. sb_sink_markers() sets them to minus infinity on the markers and to infinity
 * elsewhere. It also overwrites the voxels that are left out with an infinite wall, in the image
 * itself. */
void sb_raise_levels(const struct sb_device *device, const struct sb_relief *relief, double depth);
void sb_sink_markers(const struct sb_device *device, const struct sb_relief *relief);

/* In a relaxation, voxels repeatedly improve their values from their neighbours. With
 * SB_LOWER_LEVELS, a voxel takes a neighbour's lower level, but never goes below the image. With
 * SB_SHORTEN_DISTANCES, it takes a shorter distance through a neighbour of the same level. */
enum sb_relaxation { SB_LOWER_LEVELS, SB_SHORTEN_DISTANCES };

/* Relaxes until no own voxel can improve, and waits for the device. `again` says that only the
 * halos have changed since the last call. Nothing else may then have used the scratch memory in
 * between. Lowering the levels may overwrite the marks. */
void sb_relax(const struct sb_device *device, const struct sb_relief *relief,
              enum sb_relaxation relaxation, bool again);
void sb_cpu_relax(const struct sb_relief *relief, enum sb_relaxation relaxation, bool again);
void sb_cuda_relax(const struct sb_device *device, const struct sb_relief *relief,
                   enum sb_relaxation relaxation, bool again);

/* Sets the levels of the voxels that are left out to infinity. */
void sb_leave_out(const struct sb_device *device, const struct sb_relief *relief);

/* Sets the marks. Every distance starts as SB_NO_WAY. */
void sb_find_slopes(const struct sb_device *device, const struct sb_relief *relief);

/* Numbers the trees along which the voxels drain, through all frames. The root of a basin is the
 * first voxel of its minimum. Voxels that drain into a halo have their root in that halo. One
 * marker may have several trees. `before` is set as by sb_count_trees(). */
void sb_number_basins(const struct sb_device *device, const struct sb_relief *relief,
                      int32_t *before);

#endif
