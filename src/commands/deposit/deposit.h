/* The parts of the command `deposit` that its benchmark also uses. */
#ifndef SB_COMMANDS_DEPOSIT_H
#define SB_COMMANDS_DEPOSIT_H

#include "src/methods/deposit/deposit.h"

enum sb_scheme { SB_CIC, SB_NGP, SB_TSC, SB_PCS };
enum sb_length_unit { SB_LENGTH_AS_RECORDED, SB_MPC, SB_MPC_OVER_H, SB_KPC, SB_KPC_OVER_H };
enum sb_velocity_unit { SB_VELOCITY_AS_RECORDED, SB_KM_PER_S, SB_GADGET_VELOCITY };

struct sb_deposit_options {
    int64_t dim;
    double box_len;
    enum sb_scheme scheme;
    const char *weights;
    bool deconvolve, interlace, redshift_space;

    /* These options supply what a snapshot does not record, or override what it does. */
    enum sb_length_unit length_unit;
    enum sb_velocity_unit velocity_unit;
    double redshift, hubble, omega_m, w0, wa;

    struct sb_distribution distribution;
};

/* Returns a request with the fields that the options decide. The caller adds those that depend on
 * the particles. */
struct sb_deposit_request sb_describe_deposit(const struct sb_deposit_options *opt);

#endif
