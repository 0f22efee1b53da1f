/* The units and the headers of SWIFT's and Gadget-4's files. */
#ifndef SB_COMMANDS_PARTICLES_HEADERS_H
#define SB_COMMANDS_PARTICLES_HEADERS_H

#include "src/commands/particles/particles.h"

/* Gadget-4 takes the mass from the header, so its files have no dataset of masses. This returns the
 * number of datasets that a format has. */
static inline int sb_stored_properties(enum sb_snapshot_format format)
{
    return format == SB_FOR_GADGET ? SB_MASSES : SB_PARTICLE_PROPERTIES;
}

/* Returns the box length, the particle mass and the other scales, in the units of the format. Not
 * collective. */
struct sb_particle_scales sb_snapshot_scales(const struct sb_particles_options *opt);

/* Collective. Writes the header of one of the snapshot's `files` files. That file holds `count`
 * particles. */
void sb_write_snapshot_header(struct sb_output *file, const struct sb_particles_options *opt,
                              int files, int64_t count);

#endif
