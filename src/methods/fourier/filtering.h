/* Periodic filters: forward, multiply, inverse. Every function is collective. */
#ifndef SB_FOURIER_FILTERING_H
#define SB_FOURIER_FILTERING_H

#include "kernels/fourier/filter.h"
#include "src/run/job.h"

/* A small array to convolve with. Zeroed, it stands for none. */
struct sb_filter_kernel {
    struct sb_input *input;
    int length[3]; /* As in a struct sb_grid. */
    int64_t bytes;
};

/* Refuses one that does not suit the problem. */
struct sb_filter_kernel sb_open_filter_kernel(struct sb_job *job, const char *location,
                                              const struct sb_problem *problem);

struct sb_plan sb_plan_filtering(struct sb_job *job, const struct sb_problem *problem,
                                 const struct sb_filter_kernel *kernel,
                                 enum sb_transport transport);

/* Filters the field that the box holds. */
void sb_filter_box(struct sb_box *box, const struct sb_problem *problem, struct sb_filter filter);

/* Filters all of an input, into the first dataset. */
void sb_filter_input(struct sb_job *job, struct sb_input *input, const struct sb_plan *plan,
                     struct sb_filter filter, const struct sb_filter_kernel *kernel);

#endif
