/* The file that ics writes. */
#ifndef SB_COMMANDS_ICS_OUTPUT_H
#define SB_COMMANDS_ICS_OUTPUT_H

#include "src/methods/cosmology/ics.h"
#include "src/run/job.h"

/* Collective. Begins the output with the recipe's fields, and writes the universe and the spectrum.
 */
void sb_begin_ics_output(struct sb_job *job, const struct sb_ics_recipe *recipe,
                         const struct sb_cosmology *cosmology);

/* Collective. Makes the fields, and writes each as it comes. */
void sb_write_ics(struct sb_job *job, struct sb_ics *ics, const struct sb_ics_recipe *recipe);

#endif
