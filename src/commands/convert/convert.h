/* The options of `convert`, and its three recipes. Every function is collective. */
#ifndef SB_COMMANDS_CONVERT_H
#define SB_COMMANDS_CONVERT_H

#include "src/cli/command.h"
#include "src/run/job.h"

struct sb_convert_options {
    struct sb_reals axes, phase_range;
    int dtype; /* 1 + the element, or 0 for the input's. */
    const char *phase;
    bool labels;
    const char *start_time;
    double sample_rate;
};

/* To a format that holds an array as it is. */
void sb_convert_array(struct sb_job *job);

/* To CSV or TSV. */
void sb_convert_table(struct sb_job *job);

/* To VDIF. The check is not collective. */
void sb_check_signal(const struct sb_step *step);
void sb_convert_signal(struct sb_job *job);

/* Reorders an input as --axes says. */
void sb_apply_axes(struct sb_input *input, const struct sb_reals *given);

/* The type that --dtype asks for, which must suit the input; or else `otherwise`. */
enum sb_element sb_apply_dtype(const struct sb_step *step, const struct sb_input *input,
                               enum sb_element otherwise);

/* Appends this rank's bytes of one round to the output, after those of the lower ranks, and heeds a
 * signal to stop. `share` is the part of the step's work that all ranks have done in the round. */
void sb_append_round(struct sb_job *job, const void *data, int64_t bytes, double share);

#endif
