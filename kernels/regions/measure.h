/* Sums over the voxels of numbered regions. */
#ifndef SB_REGIONS_MEASURE_H
#define SB_REGIONS_MEASURE_H

#include "kernels/base/device.h"
#include "kernels/regions/voxels.h"

/* The sums of a region, or of a part of one. All members start at 0, so cleared memory is an empty
 * region. All but `intensity` are exact. The three axes are z, y and x. */
struct sb_sums {
    int64_t area, coordinates[3];
    int32_t starts[3]; /* INT32_MAX minus the least coordinate. */
    int32_t ends[3];   /* The greatest coordinate, plus 1. */
    double intensity;
    uint64_t peak;  /* The greatest intensity, in a code that sb_peak_intensity() reads. */
    int32_t marker; /* The label of the markers among the voxels. */
    bool is_locked; /* A thread of the CPU is adding to it. */
};

double sb_peak_intensity(const struct sb_sums *sums);

/* Adds a part to a region, on the host. */
void sb_add_sums(struct sb_sums *sums, const struct sb_sums *part);

struct sb_measuring {
    struct sb_voxels voxels; /* Only the own layers are measured. */
    int64_t origin;          /* The index of the first own layer in the whole frame. */
    const int32_t *numbers;
    struct sb_values intensity, markers;

    /* A slot is one entry of the sums. The voxels with number i belong to slot slots[i - 1], or to
     * slot i - 1 if `slots` is NULL. */
    const int32_t *slots;
    struct sb_range wanted; /* The slots that are summed. */
    /* The sums of those slots. Like all the arrays, they are on the device. */
    struct sb_sums *sums;
};

/* Runs in SB_COMPUTE. */
void sb_measure_regions(const struct sb_device *device, const struct sb_measuring *measuring);

/* The GPU's part of sb_measure_regions(). The voxels must have no halos, and the sums must have
 * been cleared. */
void sb_cuda_measure_regions(const struct sb_device *device, const struct sb_measuring *measuring);

#endif
