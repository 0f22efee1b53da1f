/* blur and deblur of volumes with one kernel, by the distributed FFT. kernels/blur/volumes.h shows
 * how a volume lies in its box. Every function is collective unless it says otherwise. */
#ifndef SB_METHODS_BLUR_VOLUMES_H
#define SB_METHODS_BLUR_VOLUMES_H

#include "kernels/blur/volumes.h"
#include "src/methods/blur/blur.h"
#include "src/run/array/boxes.h"

struct sb_volume_blur {
    int64_t items;
    struct sb_volume_axis axes[3];
    const float *kernel; /* It is on the host, has no negative weight, and sums to 1. */
    int64_t iterations;  /* Of Richardson-Lucy. With 0 the volumes are blurred. */
    enum sb_lucy_start start;
    float background;
};

/* Describes the volumes of a stack and a kernel of `taps`, and leaves the rest to the caller.
 * Refuses, with `name`, sizes that no box can have. Not collective. */
struct sb_volume_blur sb_describe_volume_blur(const struct sb_stack *stack, const int64_t taps[3],
                                              const char *name);

/* `repeats` is as in struct sb_problem. */
struct sb_plan sb_plan_volume_blur(struct sb_boxes *boxes, const struct sb_volume_blur *blur,
                                   int64_t repeats, const struct sb_distribution *distribution);

/* The arrays beside a box. */
struct sb_volume_work;

/* The box is at its first round, and holds no data yet. The owner gets the result. */
struct sb_volume_work *sb_prepare_volume_blur(struct sb_owner *owner,
                                              const struct sb_volume_blur *blur, struct sb_box *box,
                                              const struct sb_layout *layout, int ranks);

/* Begins the load of the box's present round. A rank whose cells all lie beyond an edge of the
 * volume loads that edge, so several ranks may load the same voxels. Not collective. */
struct sb_transfer sb_begin_volume_load(struct sb_volume_work *work);

/* Blurs or restores the volumes, and leaves what was loaded as it is. Before each iteration it
 * stops if a signal has asked for that. After each it adds the round's bytes to `progress`. */
void sb_blur_volumes(struct sb_volume_work *work, struct sb_progress *progress);

/* Crops the result, which overwrites what was loaded, and begins its store. Not collective. */
struct sb_transfer sb_begin_volume_store(struct sb_volume_work *work);

#endif
