/* The options that the commands for boxes share, and the problem that they describe. */
#ifndef SB_COMMANDS_SHARED_BOX_OPTIONS_H
#define SB_COMMANDS_SHARED_BOX_OPTIONS_H

#include "src/run/job.h"

/* All box commands have these two options. Their field is a struct sb_distribution. A stored
 * process grid would tie the output's parameters to one number of ranks. */
#define SB_DISTRIBUTION_OPTIONS(offset)                                                            \
    {"process-grid",                                                                               \
     SB_SHAPE,                                                                                     \
     (offset) + offsetof(struct sb_distribution, grid),                                            \
     "P,Q",                                                                                        \
     .changes_no_result = true,                                                                    \
     .unstored = true,                                                                             \
     .help = "Split a box over P ranks along its first axis and Q ranks along its second. "        \
             "Default: one axis is split (slabs), or two (pencils) if slabs would leave ranks "    \
             "idle or send small messages."},                                                      \
    {                                                                                              \
        "transport", SB_CHOICE, (offset) + offsetof(struct sb_distribution, transport),            \
            .choices = sb_transport_names, .changes_no_result = true,                              \
            .help = "How the ranks exchange data. peer uses CUDA IPC, direct gives GPU memory to " \
                    "MPI, staged copies through host memory, and nccl uses NCCL. measure times "   \
                    "them and takes the fastest."                                                  \
    }

/* Refuses a process grid that does not fit the ranks that the step will have. */
void sb_check_box_step(const struct sb_step *step, const struct sb_distribution *distribution);

/* The field of this option is an enum sb_precision. */
#define SB_PRECISION_OPTION(offset)                                                                \
    {                                                                                              \
        "precision", SB_CHOICE, offset,                                                            \
            .choices = sb_precision_names,                                                         \
            .help = "The floating-point precision of the transform and its result. Default: "      \
                    "double for float64, complex128 and 32- or 64-bit integers, else single."      \
    }

/* The field of this option is an int64_t. */
#define SB_DIMS_OPTION(offset)                                                                     \
    {                                                                                              \
        "dims", SB_INTEGER, offset, "D",                                                           \
            .least = 1, .most = SB_MAX_DIMS,                                                       \
            .help = "Transform only the last D axes, separately for each index of the other "      \
                    "axes. Default: all axes up to 3, or 2 for a folder of images."                \
    }

extern const char *const sb_precision_names[];

/* Describes the transform over the last `*dims` axes of `shape`. If `*dims` is 0, it is set to the
 * default. Refuses a shape with too few axes, and calls the array `name` in the message. The rest
 * of the problem is left to the caller. */
struct sb_problem sb_problem_for(const struct sb_shape *shape, int64_t *dims, const char *name);

/* Sets the fields of --dims and --precision to suit the input, unless the user has given those
 * options. `*dims` may stay 0, for sb_problem_for() to fill in. Not collective. */
void sb_suit_input(const struct sb_job *job, const struct sb_input *input, int64_t *dims,
                   enum sb_precision *precision);

/* Refuses a problem that kernels cannot index through a struct sb_grid. */
void sb_require_grid(const struct sb_problem *problem, const char *name);

#endif
