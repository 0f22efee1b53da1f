/* Reads the calibration images of `correct`, which are --dark, --flat and --mask. The functions
 * that take a job are collective. */
#ifndef SB_COMMANDS_CORRECT_CALIBRATION_H
#define SB_COMMANDS_CORRECT_CALIBRATION_H

#include "src/commands/correct/correct.h"
#include "src/methods/stacks/correction.h"
#include "src/run/job.h"

/* If an option is not given, the `input` of its stack is NULL. */
struct sb_calibration_inputs {
    struct sb_stack dark, flat, mask;
    float dark_level; /* The value of --dark, if that is a number and not a file. */
};

/* --dark may be a number. This refuses a number that is too large, or that also names a file. */
void sb_check_dark_level(const struct sb_correct_options *opt);

/* Opens and checks the calibration images. It also notes in `correction` which images there are,
 * and counts their memory. */
struct sb_calibration_inputs sb_open_calibration(struct sb_job *job,
                                                 const struct sb_correct_options *opt,
                                                 struct sb_correction *correction);

/* Reads the calibration images into `correction`, and refuses values that it cannot use. A dry run
 * only counts the memory. */
void sb_read_calibration(struct sb_job *job, const struct sb_calibration_inputs *inputs,
                         struct sb_correction *correction);

#endif
