/* Finds out which resources this machine can give to a step. */
#ifndef SB_RUN_MACHINE_H
#define SB_RUN_MACHINE_H

#include "src/cli/step.h"
#include "src/run/resources.h"

/* Collective. Returns the device, ranks and memory that a step gets from its options and the
 * machine. The command sets the process grid and the transports later. If a GPU has been passed
 * over, `note` says why. */
struct sb_resources sb_find_resources(const struct sb_common_options *options,
                                      struct sb_text *note);

#endif
