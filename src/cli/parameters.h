/* Steps from and to YAML. */
#ifndef SB_PARAMETERS_H
#define SB_PARAMETERS_H

#include "src/cli/step.h"

/* Collective. The steps of a parameter file, with every key and value checked. */
struct sb_step *sb_read_parameters(const char *path);

/* A parameter file that repeats the step, to be freed. Refuses text that YAML cannot hold. */
char *sb_write_parameters(const struct sb_step *step);

#endif
