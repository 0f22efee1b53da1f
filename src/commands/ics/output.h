/* Writes the output of `ics`. */
#ifndef SB_COMMANDS_ICS_OUTPUT_H
#define SB_COMMANDS_ICS_OUTPUT_H

#include "src/methods/cosmology/ics.h"
#include "src/run/job.h"

/* Collective. Begins the output, with a dataset for each field in `recipe`. It also writes the
 * cosmology and the input power spectrum. */
void sb_begin_ics_output(struct sb_job *job, const struct sb_ics_recipe *recipe,
                         const struct sb_cosmology *cosmology);

/* Collective. Computes the fields one after the other, and writes each when it is ready. */
void sb_write_ics(struct sb_job *job, struct sb_ics *ics, const struct sb_ics_recipe *recipe);

#endif
