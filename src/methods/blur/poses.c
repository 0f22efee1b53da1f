#include "src/methods/blur/poses.h"

#include <math.h>

#include "src/base/host.h"
#include "src/run/resources.h"

struct sb_poses sb_allocate_poses(struct sb_resources *resources, struct sb_owner *owner,
                                  int64_t count)
{
    int64_t bytes = count * (int64_t)sizeof(struct sb_pose);
    sb_claim_host_memory(resources, bytes, "the poses");
    return (struct sb_poses){count, sb_own_memory(owner, &sb_cpu, bytes)};
}

struct sb_pose sb_pose_of(double tx, double ty, double degrees, double weight)
{
    return (struct sb_pose){
        tx, ty, degrees, weight, cos(degrees * M_PI / 180), sin(degrees * M_PI / 180)};
}

struct sb_text sb_poses_text(const struct sb_poses *poses)
{
    static const char *const names[] = {"tx", "ty", "angle"};
    struct sb_text text = sb_count_text(poses->count, "pose");
    for (int column = 0; column < SB_LENGTH(names); column++) {
        double least = INFINITY, most = -INFINITY;
        for (const struct sb_pose *pose = poses->all; pose < poses->all + poses->count; pose++) {
            const double values[] = {pose->tx, pose->ty, pose->degrees};
            least = fmin(least, values[column]);
            most = fmax(most, values[column]);
        }
        sb_append(&text, ", %s %.3g to %.3g", names[column], least, most);
    }
    return text;
}

static double from_centre(const struct sb_blur_axis *axis, int64_t node)
{
    return sb_node_place(node, axis->nodes, axis->pixels) - (axis->pixels - 1) / 2.0;
}

void sb_move_node(const struct sb_pose *pose, const struct sb_blur_axis *axes, int64_t node,
                  double *moved)
{
    double y = from_centre(&axes[0], node / axes[1].nodes);
    double x = from_centre(&axes[1], node % axes[1].nodes);
    moved[0] = (y * pose->cosine - x * pose->sine - y) + pose->ty;
    moved[1] = (x * pose->cosine + y * pose->sine - x) + pose->tx;
}
