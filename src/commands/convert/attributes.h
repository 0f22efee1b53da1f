/* The attributes that later commands read from an array, such as box_len or shot_noise. convert
 * copies those that are still true of its output, and warns of a loss that would change a later
 * result. */
#ifndef SB_COMMANDS_CONVERT_ATTRIBUTES_H
#define SB_COMMANDS_CONVERT_ATTRIBUTES_H

#include "src/run/job.h"

/* Collective. Copies the attributes of the job's first input to the output, which must have been
 * begun. `dataset` is the name of the output's array. */
void sb_convert_attributes(struct sb_job *job, const char *dataset);

/* Warns if `input` belongs to one of the several files of a snapshot. Not collective. */
void sb_warn_of_snapshot_part(struct sb_job *job, const struct sb_input *input);

/* Tells whether the output will record the transform that made the input, so that an inverse fft
 * can undo it. Not collective. */
bool sb_keeps_transform(const struct sb_step *step, const struct sb_input *input);

#endif
