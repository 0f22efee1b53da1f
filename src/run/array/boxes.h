/* Boxes in a job: from files and to files, with the job's limits, clocks and progress. Every
 * function is collective unless it says otherwise. */
#ifndef SB_BOXES_H
#define SB_BOXES_H

#include "src/run/job.h"

/* The option that all box commands have, for a field of type enum sb_transport. */
#define SB_TRANSPORT_OPTION(offset)                                                                \
    {                                                                                              \
        "transport", SB_CHOICE, offset, .choices = sb_transport_names, .incidental = true,         \
                                        .help = "How slabs travel: by CUDA IPC, by MPI from the "  \
                                                "device, or by MPI through the host."              \
    }

/* Likewise, for an enum sb_precision. */
#define SB_PRECISION_OPTION(offset)                                                                \
    {                                                                                              \
        "precision", SB_CHOICE, offset,                                                            \
            .choices = sb_precision_names,                                                         \
            .help = "Of the transform and its result. Default: double for float64, complex128 "    \
                    "and 32- or 64-bit integers, else single."                                     \
    }

/* Likewise, for an int64_t. */
#define SB_DIMS_OPTION(offset)                                                                     \
    {                                                                                              \
        "dims", SB_INTEGER, offset, "D", .least = 1, .most = SB_MAX_DIMS,                          \
                                         .help = "Transform the last D axes; the others are a "    \
                                                 "batch. Default: all, at most 3; 2 for a folder." \
    }

extern const char *const sb_precision_names[];

/* The transform over the last `*dims` axes of `shape`; 0 is replaced by the default. Refuses, with
 * `name`, a shape that has too few. The rest of the problem is left to the caller. */
struct sb_problem sb_problem_for(const struct sb_shape *shape, int64_t *dims, const char *name);

/* Gives the fields of --dims and --precision what suits the input, where the user has left them
 * open. `*dims` may stay 0, for sb_problem_for(). Not collective. */
void sb_suit_input(const struct sb_job *job, const struct sb_input *input, int64_t *dims,
                   enum sb_precision *precision);

/* Refuses a problem that kernels cannot index through a struct sb_grid. */
void sb_require_grid(const struct sb_problem *problem, const char *name);

struct sb_plan sb_plan_boxes(struct sb_job *job, const struct sb_demand *demand,
                             enum sb_transport transport);

/* The job owns the box. */
struct sb_box *sb_open_box(struct sb_job *job, const struct sb_layout *layout);

/* Begin a transfer of sb_box_array(). Short rows are loaded with zeros behind them. Not collective.
 */
struct sb_transfer sb_begin_box_load(struct sb_box *box, struct sb_number number, int64_t row);
struct sb_transfer sb_begin_box_store(const struct sb_box *box, struct sb_number number,
                                      int64_t row);

/* Fills the box's round with `number`s. Refuses NaN and infinity. */
void sb_read_box(struct sb_job *job, struct sb_box *box, struct sb_input *input,
                 struct sb_number number);

/* Writes the box's round to dataset `index` of `output`, `offset` elements further on than it lies
 * in its batch. The offset is a whole number of items. Refuses a result that has overflowed. */
void sb_write_box(struct sb_job *job, struct sb_box *box, struct sb_output *output, int index,
                  int64_t offset);

/* The sum of sb_box_exchange_seconds() over the job's boxes. Not collective. */
double sb_exchanged_seconds(const struct sb_job *job);

#endif
