/* What power shares with its benchmark. */
#ifndef SB_COMMANDS_POWER_H
#define SB_COMMANDS_POWER_H

#include "mpi/transport.h"

struct sb_power_options {
    double box_len;
    enum sb_transport transport;
};

#endif
