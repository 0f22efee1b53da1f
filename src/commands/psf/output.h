/* What psf writes and reports beside its kernels. */
#ifndef SB_COMMANDS_PSF_OUTPUT_H
#define SB_COMMANDS_PSF_OUTPUT_H

#include "src/methods/blur/shake.h"
#include "src/run/job.h"

/* The columns are tx, ty, angle and weight. */
enum { SB_POSE_COLUMNS = 4 };

/* Refuses a basis that is too large. */
struct sb_shape sb_basis_shape(const struct sb_shake *shake);

/* Rank 0 writes the poses. */
void sb_write_poses(struct sb_job *job, int dataset, const struct sb_poses *poses);

/* Collective, once the kernels have been summed. Records the light that they lose, and warns of it,
 * unless the poses are the whole grid. */
void sb_report_lost_light(struct sb_job *job, const struct sb_shake *shake, bool is_grid);

#endif
