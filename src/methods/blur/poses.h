/* The poses that a camera takes during an exposure. Every function with a job is collective. */
#ifndef SB_POSES_H
#define SB_POSES_H

#include "src/methods/blur/nodes.h"
#include "src/run/job.h"

struct sb_pose {
    double tx, ty, degrees, weight; /* The weights sum to 1. */
    double cosine, sine;
};

struct sb_poses {
    int64_t count;
    struct sb_pose *all; /* The job owns them. */
};

struct sb_poses sb_pose_at_rest(struct sb_job *job);
struct sb_poses sb_read_poses(struct sb_job *job, const char *location);

/* Whole shifts up to the edge of a kernel, at each of as many angles. */
struct sb_poses sb_pose_grid(struct sb_job *job, const struct sb_blur_axis *axes);

/* How many there are and their ranges, by which a table with its columns out of order shows. */
struct sb_text sb_poses_text(const struct sb_poses *poses);

/* How far a pose moves a node, along y and x. */
void sb_move_node(const struct sb_pose *pose, const struct sb_blur_axis *axes, int64_t node,
                  double *moved);

#endif
