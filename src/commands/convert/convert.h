/* The options of `convert`, and one function for each kind of output: arrays, tables and radio
 * recordings. A function that takes a job is collective. */
#ifndef SB_COMMANDS_CONVERT_H
#define SB_COMMANDS_CONVERT_H

#include "src/cli/command.h"
#include "src/run/job.h"

struct sb_convert_options {
    struct sb_reals axes, phase_range;
    int dtype; /* An enum sb_element plus 1, or 0 to keep the input's type. */
    const char *phase;
    bool labels;
    const char *start_time;
    double sample_rate;
};

/* Converts the input to a format for arrays, such as HDF5, npy or TIFF. */
void sb_convert_array(struct sb_job *job);

/* Converts the input to CSV or TSV. */
void sb_convert_table(struct sb_job *job);

/* Refuses options that do not suit a VDIF output. */
void sb_check_signal(const struct sb_step *step);

/* Converts the input to VDIF. */
void sb_convert_signal(struct sb_job *job);

/* Reorders the axes of an input as --axes says. */
void sb_apply_axes(struct sb_input *input, const struct sb_reals *given);

/* Returns the type that --dtype asks for, or `otherwise` if that option is not given. Refuses a
 * real type for a complex input. */
enum sb_element sb_apply_dtype(const struct sb_step *step, const struct sb_input *input,
                               enum sb_element otherwise);

/* Refuses a --sample-rate that an array or a table would neither record nor use to confirm the rate
 * of its input. The input must be open. */
void sb_check_sample_rate(const struct sb_job *job);

/* Tables and recordings are written in rounds, in which each rank adds one block. This appends the
 * rank's block after those of the lower ranks, and then stops the run if a signal has asked for
 * that. `share` is the fraction of the step's work that the round has done, for the progress bar.
 */
void sb_append_round(struct sb_job *job, const void *data, int64_t bytes, double share);

#endif
