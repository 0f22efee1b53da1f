/* The parts of the command `dic` that its benchmark also uses. */
#ifndef SB_COMMANDS_DIC_DIC_H
#define SB_COMMANDS_DIC_DIC_H

#include "src/cli/step.h"

/* Refuses options that contradict each other. */
void sb_check_dic(const struct sb_step *step);

#endif
