/* Reads steps from a parameter file in YAML, and writes them as one. */
#ifndef SB_PARAMETERS_H
#define SB_PARAMETERS_H

#include "src/cli/command.h"
#include "src/cli/step.h"
#include "src/cli/variables.h"

/* Collective. Reads the steps of a parameter file, and checks every key and value. Each step names
 * a command in `subjects`. The variables are replaced in the values. A value may have a variable
 * that is not set if one of `arguments` overrides it. The caller applies those arguments. */
struct sb_step *sb_read_parameters(const char *path, const struct sb_subject *subjects,
                                   const struct sb_arguments *arguments,
                                   struct sb_variables *variables);

/* A parameter file that repeats the steps, to be freed. Refuses text that YAML cannot hold. */
char *sb_write_parameters(const struct sb_step *const *steps, int count);

#endif
