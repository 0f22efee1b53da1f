#include "src/methods/blur/poses.h"

#include <inttypes.h>
#include <math.h>

#include "src/base/error.h"
#include "src/base/host.h"
#include "src/base/world.h"
#include "src/run/tables.h"

enum { LARGEST_GRID = 1 << 24 };
static const double FARTHEST_POSE = 1e9;

static const struct sb_wanted_column pose_columns[] = {
    {"tx", SB_NAMES_OF_X, "pixels", SB_LENGTH_UNITS},
    {"ty", SB_NAMES_OF_Y, "pixels", SB_LENGTH_UNITS},
    {"angle", "angle angles theta θ phi φ alpha rot rotation roll r rz deg degrees rad radians",
     "degrees", "rad mrad radian radians"},
    {"weight", "weight weights w wt duration dwell exposure", .is_optional = true},
    {0},
};

static struct sb_poses allocate_poses(struct sb_job *job, int64_t count)
{
    int64_t bytes = count * (int64_t)sizeof(struct sb_pose);
    sb_claim_host_memory(job, bytes, "the poses");
    return (struct sb_poses){count, sb_job_allocate(job, &sb_cpu, bytes)};
}

static struct sb_pose pose_of(double tx, double ty, double degrees, double weight)
{
    return (struct sb_pose){
        tx, ty, degrees, weight, cos(degrees * M_PI / 180), sin(degrees * M_PI / 180)};
}

struct sb_poses sb_pose_at_rest(struct sb_job *job)
{
    struct sb_poses poses = allocate_poses(job, 1);
    poses.all[0] = pose_of(0, 0, 0, 1);
    return poses;
}

struct sb_poses sb_read_poses(struct sb_job *job, const char *location)
{
    struct sb_input *table = sb_open_columns(job, location, pose_columns);
    const struct sb_shape *shape = sb_input_shape(table);
    const char *name = sb_input_name(table);
    sb_require_real(job, table);
    int64_t width = shape->axes == 1 || shape->axes == 2 ? shape->length[shape->axes - 1] : 0;
    if (width != 3 && width != 4)
        sb_refuse("--poses: %s is %s, and needs rows of 'tx ty angle' or 'tx ty angle weight'",
                  name, sb_shape_text(shape).text);
    struct sb_poses poses = allocate_poses(job, sb_shape_size(shape) / width);
    sb_claim_host_memory(job, sb_shape_size(shape) * (int64_t)sizeof(double), "the poses");
    const double *row = sb_read_whole(job, table, (struct sb_number){SB_DOUBLE, false});

    double total = 0;
    for (int64_t i = 0; i < poses.count; i++, row += width) {
        poses.all[i] = pose_of(row[0], row[1], row[2], width == 4 ? row[3] : 1);
        if (poses.all[i].weight < 0)
            sb_refuse("--poses: %s has a negative weight in %s", name,
                      sb_input_row_text(table, i).text);
        if (fmax(fmax(fabs(row[0]), fabs(row[1])), fabs(row[2])) > FARTHEST_POSE)
            sb_refuse("--poses: %s has a number beyond the limit of %g in %s", name, FARTHEST_POSE,
                      sb_input_row_text(table, i).text);
        total += poses.all[i].weight;
    }
    if (total == 0 || !isfinite(total))
        sb_refuse("--poses: the weights of %s sum to %g, and cannot be scaled to 1", name, total);
    sb_agree();
    for (int64_t i = 0; i < poses.count; i++)
        poses.all[i].weight /= total;
    return poses;
}

struct sb_poses sb_pose_grid(struct sb_job *job, const struct sb_blur_axis *axes)
{
    int64_t down = sb_max(0, axes[0].taps / 2 - 1), across = sb_max(0, axes[1].taps / 2 - 1);
    int64_t turns = sb_max(down, across), shifts = (2 * down + 1) * (2 * across + 1);
    if (shifts * (2 * turns + 1) > LARGEST_GRID)
        sb_refuse("--poses grid: this --size gives %" PRId64 " poses, and the limit is 2^24",
                  shifts * (2 * turns + 1));
    double room = hypot(axes[0].pixels - axes[0].taps, axes[1].pixels - axes[1].taps);
    if (room == 0)
        sb_refuse("--poses grid: the angles need an image that is larger than --size");
    struct sb_poses poses = allocate_poses(job, shifts * (2 * turns + 1));
    for (int64_t i = 0; i < poses.count; i++) {
        int64_t tx = i % (2 * across + 1) - across, ty = i % shifts / (2 * across + 1) - down;
        int64_t turn = i / shifts - turns;
        poses.all[i] =
            pose_of((double)tx, (double)ty, (double)turn * 3 * M_SQRT2 / room * 180 / M_PI,
                    1 / (double)poses.count);
    }
    return poses;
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
