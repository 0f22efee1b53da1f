/* What perturb shares with its benchmark. */
#ifndef SB_COMMANDS_PERTURB_H
#define SB_COMMANDS_PERTURB_H

#include "mpi/transport.h"
#include "src/cli/options.h"

struct sb_perturb_options {
    struct sb_reals redshift;
    int64_t lpt;
    enum sb_transport transport;
};

#endif
