/* The poses and the lens that the options of psf name. Every function is collective. */
#ifndef SB_COMMANDS_PSF_INPUT_H
#define SB_COMMANDS_PSF_INPUT_H

#include "src/methods/blur/lens.h"
#include "src/methods/blur/poses.h"
#include "src/run/job.h"

struct sb_poses sb_pose_at_rest(struct sb_job *job);
struct sb_poses sb_read_poses(struct sb_job *job, const char *location);

/* Gives whole shifts up to the edge of a kernel, at each of as many angles. */
struct sb_poses sb_pose_grid(struct sb_job *job, const struct sb_blur_axis *axes);

/* `tiles` are those of the mosaic, along y and x. Without a location, the lens is sharp. */
struct sb_lens sb_read_lens(struct sb_job *job, const char *location, const int64_t *tiles,
                            const struct sb_blur_axis *axes);

#endif
