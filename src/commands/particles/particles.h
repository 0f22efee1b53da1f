/* The parts of the command `particles` that its benchmark and the writer of its files also use. */
#ifndef SB_COMMANDS_PARTICLES_PARTICLES_H
#define SB_COMMANDS_PARTICLES_PARTICLES_H

#include "src/commands/shared/linear.h"
#include "src/methods/cosmology/lpt.h"

enum sb_snapshot_format { SB_FOR_SWIFT, SB_FOR_GADGET };

/* The number of files is limited because they are all open at once. */
enum { SB_MOST_SNAPSHOT_FILES = 128 };

struct sb_particles_options {
    int64_t dim, lpt, files;
    double redshift, w0, wa;
    enum sb_snapshot_format format;
    struct sb_linear_density linear;
    struct sb_linear_options given;
    struct sb_distribution distribution;
};

/* Refuses options that contradict each other. */
void sb_check_particles_options(const struct sb_step *step);

/* Collective. Opens --density if that is given, and otherwise prepares the power spectrum. It then
 * plans the work. `repeats` is 0 except in the benchmark. */
struct sb_lpt *sb_plan_particles(struct sb_job *job, struct sb_particles_options *opt,
                                 int64_t repeats);

#endif
