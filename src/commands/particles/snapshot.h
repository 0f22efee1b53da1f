/* Writes the files of a snapshot for `particles`. The first file is the job's output, and it gets
 * its final name after all the others. So a snapshot is complete if its first file exists. */
#ifndef SB_COMMANDS_PARTICLES_SNAPSHOT_H
#define SB_COMMANDS_PARTICLES_SNAPSHOT_H

#include "src/commands/particles/particles.h"

struct sb_snapshot_files {
    int count;
    struct sb_output *files[SB_MOST_SNAPSHOT_FILES];
    int64_t particles; /* The total over all files. */
    struct sb_particle_scales scales;
};

/* Returns the name of one file of the snapshot, as `name_part` in src/cli/command.h describes. */
char *sb_name_snapshot_part(const struct sb_step *step, int part);

/* Collective. Creates the files with their headers. A dry run describes a single file with all the
 * particles, since later steps read the set as one. */
void sb_begin_snapshot(struct sb_job *job, const struct sb_particles_options *opt,
                       struct sb_snapshot_files *snapshot);

/* Collective. Writes the particles, and commits all files but the first. */
void sb_write_snapshot(struct sb_job *job, const struct sb_snapshot_files *snapshot,
                       const struct sb_lpt *lpt);

#endif
