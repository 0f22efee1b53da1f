/* The file of ics, as perturb reads it. */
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

/* Refuses a file that lacks a field of the first order. Not collective. */
void sb_check_ics_file(const char *path);

/* Collective. Opens the step's input, up to the order `lpt`, or with 0 the highest that it has. */
struct sb_particles sb_open_particles(struct sb_ics_input *file, int64_t lpt);

/* Collective. */
void sb_read_particles(struct sb_ics_input *file, struct sb_perturb *perturb);

#endif
