/* The power of a real field, summed in shells of |k|. Every function is collective. */
#ifndef SB_FOURIER_MEASUREMENT_H
#define SB_FOURIER_MEASUREMENT_H

#include "kernels/fourier/shells.h"
#include "src/run/array/box.h"
#include "src/run/array/boxes.h"
#include "src/run/array/plan.h"
#include "src/run/owner.h"

struct sb_measurement {
    struct sb_problem problem;
    int64_t longest, shells;
    int copies; /* The most that either device keeps. */
    struct sb_plan plan;
    double *partial, *fetched; /* The copies: beside the slab, and on the host. */
    struct sb_shell *sums;
};

/* Fills in a zeroed measurement. The problem is the forward transform of one real field, which has
 * more than one cell and keeps its axes. */
void sb_plan_measurement(const struct sb_device *device, struct sb_boxes *boxes,
                         struct sb_measurement *measurement, const struct sb_problem *problem,
                         const struct sb_distribution *distribution);

/* Allocates the sums too. The box is at its only round. */
struct sb_box *sb_open_measured_box(struct sb_owner *owner, struct sb_boxes *boxes,
                                    struct sb_measurement *measurement);

/* Leaves the sums of all ranks in `sums`. */
void sb_measure_shells(struct sb_box *box, const struct sb_measurement *measurement);

#endif
