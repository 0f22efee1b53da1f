/* The file that power writes, for a field with cells of side `cell`. Both calls are collective. */
#ifndef SB_FOURIER_POWER_OUTPUT_H
#define SB_FOURIER_POWER_OUTPUT_H

#include "src/methods/fourier/measurement.h"

/* A dry run gets false. */
bool sb_begin_power_output(struct sb_job *job, const struct sb_measurement *measurement,
                           const struct sb_input *field, double cell);

void sb_write_shells(struct sb_job *job, const struct sb_measurement *measurement, double cell);

#endif
