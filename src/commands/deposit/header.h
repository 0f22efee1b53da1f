/* Finds the box, the units and the cosmology of a snapshot, from its attributes and from the
 * options. If a value is missing or makes no sense, a function refuses, and names the option that
 * supplies the value. Nothing here is collective. */
#ifndef SB_COMMANDS_DEPOSIT_HEADER_H
#define SB_COMMANDS_DEPOSIT_HEADER_H

#include "src/run/job.h"

struct sb_header {
    double box_size;                           /* The box's side, in the unit of the positions. */
    double mpc;                                /* The unit of the positions, in comoving Mpc. */
    double redshift, hubble, omega_m, omega_b; /* Each is NaN if it is unknown. */
};

/* Reads the header of the snapshot to which `positions` belongs. */
struct sb_header sb_read_snapshot_header(const struct sb_job *job,
                                         const struct sb_input *positions);

/* Returns how many Mpc a particle moves in redshift space for each unit of its stored velocity. */
double sb_redshift_space_shift(const struct sb_job *job, const struct sb_header *header,
                               const struct sb_input *velocities);

#endif
