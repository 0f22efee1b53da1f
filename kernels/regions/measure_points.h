/* What a thread does to measure regions, on both devices. */
#ifndef SB_REGIONS_MEASURE_POINTS_H
#define SB_REGIONS_MEASURE_POINTS_H

#include <string.h>

#include "kernels/regions/atomics.h"
#include "kernels/regions/measure.h"

#define SIGN_BIT (UINT64_C(1) << 63)

/* Encodes an intensity as an unsigned integer. The codes of finite numbers have the same order as
 * the numbers, and are all above 0. */
SB_POINT uint64_t peak_of(double intensity)
{
    uint64_t bits = 0;
    memcpy(&bits, &intensity, sizeof bits);
    return bits & SIGN_BIT ? ~bits : bits | SIGN_BIT;
}

/* Returns the sums for a region's number, or NULL if its slot is not wanted. */
SB_DEVICE_POINT struct sb_sums *sums_for(const struct sb_measuring *a, int32_t number)
{
    int64_t slot = (a->slots ? a->slots[number - 1] : number - 1) - a->wanted.first;
    return slot >= 0 && slot < a->wanted.count ? a->sums + slot : NULL;
}

/* A patch is a set of voxels in one plane that have the same number. Their coordinates are counted
 * within that plane. */
struct patch {
    int32_t number;
    int64_t area, y_sum, x_sum;
    int top, bottom, left, right; /* The outermost rows and columns. */
    double intensity;
    uint64_t peak;
};

/* In a 2-D image, the sums along z stay 0. */
SB_DEVICE_POINT struct sb_sums sums_of(const struct sb_measuring *a, int64_t plane,
                                       struct patch patch)
{
    bool is_flat = a->voxels.dims == 2;
    int y = is_flat ? (int)a->origin : 0;
    int z = is_flat ? 0 : (int)a->origin + (int)plane % a->voxels.layers;
    struct sb_sums sums = {
        patch.area,
        {patch.area * z, patch.y_sum + patch.area * y, patch.x_sum},
        {is_flat ? 0 : INT32_MAX - z, INT32_MAX - (y + patch.top), INT32_MAX - patch.left},
        {is_flat ? 0 : z + 1, y + patch.bottom + 1, patch.right + 1},
        patch.intensity,
        patch.peak,
    };
    return sums;
}

#define SB_SUFFIX

/* All markers in a region have the same label, so it does not matter which thread writes last. */
SB_DEVICE_POINT void find_marker_at(struct sb_measuring a, int64_t i)
{
    int32_t marker = (int32_t)sb_value_at(a.markers, i);
    struct sb_sums *sums = marker && a.numbers[i] ? sums_for(&a, a.numbers[i]) : NULL;
    if (sums)
        sb_relaxed_store(&sums->marker, marker);
}
SB_ATOMIC_KERNEL_OF(sb_measuring, find_marker)

#undef SB_SUFFIX

#endif
