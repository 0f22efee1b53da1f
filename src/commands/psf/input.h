/* Reads the camera's poses and the lens for `psf`. A pose is a shift and a rotation, with a weight.
 * Every function is collective. */
#ifndef SB_COMMANDS_PSF_INPUT_H
#define SB_COMMANDS_PSF_INPUT_H

#include "src/methods/blur/lens.h"
#include "src/methods/blur/poses.h"
#include "src/run/job.h"

/* Returns a single pose that neither shifts nor rotates. */
struct sb_poses sb_pose_at_rest(struct sb_job *job);

/* Reads a table of poses. */
struct sb_poses sb_read_poses(struct sb_job *job, const char *location);

/* Returns the poses of --poses grid. They combine every whole-pixel shift that fits inside a kernel
 * with a range of evenly spaced angles. */
struct sb_poses sb_pose_grid(struct sb_job *job, const struct sb_blur_axis *axes);

/* Reads the blur of the lens from a mosaic, which is an image of kernels side by side. `tiles`
 * gives the numbers of kernels along y and x. If `location` is NULL, the lens does not blur. */
struct sb_lens sb_read_lens(struct sb_job *job, const char *location, const int64_t *tiles,
                            const struct sb_blur_axis *axes);

#endif
