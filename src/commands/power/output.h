/* Writes the output of `power`. Both functions are collective. */
#ifndef SB_COMMANDS_POWER_OUTPUT_H
#define SB_COMMANDS_POWER_OUTPUT_H

#include "src/commands/power/fields.h"

/* Begins the output, with a dataset for each wanted spectrum, and writes its attributes. */
void sb_begin_power_output(struct sb_job *job, const struct sb_power_fields *fields,
                           const struct sb_measurement *measurement);

/* A batch of fields is measured in rounds. This writes the spectra of the latest round. */
void sb_write_power_round(struct sb_job *job, const struct sb_power_fields *fields,
                          const struct sb_measurement *measurement);

#endif
