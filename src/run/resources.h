/* What a step may use of the machine. */
#ifndef SB_RESOURCES_H
#define SB_RESOURCES_H

#include "src/cli/step.h"
#include "src/run/budget.h"

/* Collective. The device, ranks and memory that a step gets from its options and the machine. The
 * process grid and the transports are left to the command. `note` says why, if a GPU was passed
 * over. */
struct sb_resources sb_find_resources(const struct sb_common_options *options,
                                      struct sb_text *note);

#endif
