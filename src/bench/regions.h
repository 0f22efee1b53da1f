/* The benchmark that the commands for dividing an image into regions share. Its input is smoothed
 * noise. */
#ifndef SB_BENCH_REGIONS_H
#define SB_BENCH_REGIONS_H

#include "src/bench/bench.h"
#include "src/methods/regions/segmentation.h"

/* A copy on the host of one labelled frame, or of one slab of it. The halos have the levels and
 * labels that the ranks which own them have found. */
struct sb_labelled {
    struct sb_voxels voxels;
    float *image, *levels;
    int32_t *labels;
    int64_t count; /* The number of regions that the command reports for the whole frame. */
};

typedef bool sb_label_check(const struct sb_segmentation *segmentation,
                            const struct sb_labelled *labelled);

/* Returns the stack to use. The standard frame has a side of 8192 on a GPU, and of 2048 on the
 * CPU. */
struct sb_stack sb_bench_regions_stack(const struct sb_job *job, struct sb_bench *bench,
                                       int64_t dims);

/* Collective. Times the segmentation until the labels are on the device and the regions' sums are
 * on the host. `is_right` checks the result. */
void sb_bench_regions(struct sb_job *job, struct sb_bench *bench,
                      struct sb_segmentation *segmentation, sb_label_check *is_right);

#endif
