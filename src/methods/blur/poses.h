/* The poses that a camera takes during an exposure.  */
#ifndef SB_POSES_H
#define SB_POSES_H

#include "src/methods/blur/nodes.h"
#include "src/run/owner.h"
#include "src/run/resources.h"

struct sb_pose {
    double tx, ty, degrees, weight; /* The weights sum to 1. */
    double cosine, sine;
};

struct sb_poses {
    int64_t count;
    struct sb_pose *all;
};

/* Collective. Makes room for so many poses, or refuses. */
struct sb_poses sb_allocate_poses(struct sb_resources *resources, struct sb_owner *owner,
                                  int64_t count);

struct sb_pose sb_pose_of(double tx, double ty, double degrees, double weight);

/* Describes the number of poses and their ranges, from which a user can see that a table's columns
 * are out of order. */
struct sb_text sb_poses_text(const struct sb_poses *poses);

/* How far a pose moves a node, along y and x. */
void sb_move_node(const struct sb_pose *pose, const struct sb_blur_axis *axes, int64_t node,
                  double *moved);

#endif
