/* The outputs of `psf` other than its kernels: the basis, the poses and the loss of light. */
#ifndef SB_COMMANDS_PSF_OUTPUT_H
#define SB_COMMANDS_PSF_OUTPUT_H

#include "src/methods/blur/shake.h"
#include "src/run/job.h"

/* The columns are tx, ty, angle and weight. */
enum { SB_POSE_COLUMNS = 4 };

/* Returns the shape of the basis, which has a set of kernels for each pose. Refuses a basis that is
 * too large. */
struct sb_shape sb_basis_shape(const struct sb_shake *shake);

/* Writes the table of poses. Only rank 0 does any work. */
void sb_write_poses(struct sb_job *job, int dataset, const struct sb_poses *poses);

/* Collective. Records how much light falls outside the kernels, which must have been computed. It
 * also warns of a loss, unless `is_grid` says that the poses come from --poses grid. */
void sb_report_lost_light(struct sb_job *job, const struct sb_shake *shake, bool is_grid);

#endif
