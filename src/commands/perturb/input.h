/* Reads the input of `perturb`, which is an output of `ics`. */
#ifndef SB_COMMANDS_PERTURB_INPUT_H
#define SB_COMMANDS_PERTURB_INPUT_H

#include "src/io/input.h"
#include "src/methods/cosmology/perturb.h"
#include "src/run/job.h"

/* The caller sets `job`, and sb_open_particles() opens the fields. */
struct sb_ics_input {
    struct sb_job *job;
    struct sb_input *fields[SB_ICS_FIELDS];
};

/* Refuses a file that lacks the density or a first-order displacement. Not collective. */
void sb_check_ics_file(const char *path);

/* Collective. Opens the density, and the displacements up to the order `lpt`. If `lpt` is 0, it
 * takes the highest order that the file has. */
struct sb_particles sb_open_particles(struct sb_ics_input *file, int64_t lpt);

/* Collective. Reads the opened fields into the arrays of `perturb`. */
void sb_read_particles(struct sb_ics_input *file, struct sb_perturb *perturb);

#endif
