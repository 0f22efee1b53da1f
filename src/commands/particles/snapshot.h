/* The files that particles writes. The first is the job's output, and gets its name last. So a
 * snapshot is whole if its first file is there. */
#ifndef SB_COMMANDS_PARTICLES_SNAPSHOT_H
#define SB_COMMANDS_PARTICLES_SNAPSHOT_H

#include "src/commands/particles/particles.h"

struct sb_snapshot_files {
    int count;
    struct sb_output *files[SB_MOST_SNAPSHOT_FILES];
    int64_t particles; /* In all. */
    struct sb_particle_scales scales;
};

/* See `name_part` in src/cli/command.h. */
char *sb_name_snapshot_part(const struct sb_step *step, int part);

/* Collective. Creates the files with their headers. A dry run describes one file with all of the
 * particles, since later steps read the set as one. */
void sb_begin_snapshot(struct sb_job *job, const struct sb_particles_options *opt,
                       struct sb_snapshot_files *snapshot);

/* Collective. Writes the particles, and commits all files but the first. */
void sb_write_snapshot(struct sb_job *job, const struct sb_snapshot_files *snapshot,
                       const struct sb_lpt *lpt);

#endif
