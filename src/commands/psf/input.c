#include "src/commands/psf/input.h"

#include <inttypes.h>
#include <math.h>

#include "src/base/world.h"
#include "src/io/input_table.h"
#include "src/run/finite.h"
#include "src/run/inputs.h"
#include "src/run/resources.h"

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

struct sb_poses sb_pose_at_rest(struct sb_job *job)
{
    struct sb_poses poses = sb_allocate_poses(&job->resources, &job->owner, 1);
    poses.all[0] = sb_pose_of(0, 0, 0, 1);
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
    struct sb_poses poses =
        sb_allocate_poses(&job->resources, &job->owner, sb_shape_size(shape) / width);
    sb_claim_host_memory(&job->resources, sb_shape_size(shape) * (int64_t)sizeof(double),
                         "the poses");
    const double *row =
        sb_read_whole(&job->owner, &job->report, table, (struct sb_number){SB_DOUBLE, false});

    double total = 0;
    for (int64_t i = 0; i < poses.count; i++, row += width) {
        poses.all[i] = sb_pose_of(row[0], row[1], row[2], width == 4 ? row[3] : 1);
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
        sb_refuse("--poses grid: the angles need an image that is larger than --size; lower "
                  "--size, or give a table of poses");
    struct sb_poses poses =
        sb_allocate_poses(&job->resources, &job->owner, shifts * (2 * turns + 1));
    for (int64_t i = 0; i < poses.count; i++) {
        int64_t tx = i % (2 * across + 1) - across, ty = i % shifts / (2 * across + 1) - down;
        int64_t turn = i / shifts - turns;
        poses.all[i] =
            sb_pose_of((double)tx, (double)ty, (double)turn * 3 * M_SQRT2 / room * 180 / M_PI,
                       1 / (double)poses.count);
    }
    return poses;
}

static void normalise(const struct sb_mosaic *mosaic, const struct sb_input *input, int64_t tile)
{
    double sum = 0;
    for (int i = 0; i < mosaic->rows * mosaic->columns; i++) {
        const double *pixel =
            sb_mosaic_pixel(mosaic, tile, i / mosaic->columns, i % mosaic->columns);
        if (*pixel < 0)
            sb_refuse("--lens: %s has a negative weight at %s; clip it to 0", sb_input_name(input),
                      sb_position_text(sb_input_shape(input), pixel - mosaic->pixels).text);
        sum += *pixel;
    }
    if (sum == 0 || !isfinite(sum))
        sb_refuse("--lens: tile [%" PRId64 ", %" PRId64 "] of %s sums to %g, and cannot be scaled "
                  "to 1",
                  tile / mosaic->tiles[1], tile % mosaic->tiles[1], sb_input_name(input), sum);
    for (int i = 0; i < mosaic->rows * mosaic->columns; i++)
        *sb_mosaic_pixel(mosaic, tile, i / mosaic->columns, i % mosaic->columns) /= sum;
}

static struct sb_mosaic read_mosaic(struct sb_job *job, const char *location, const int64_t *tiles)
{
    struct sb_input *input = sb_open_named_input(job, location, NULL);
    const struct sb_shape *shape = sb_input_shape(input);
    sb_require_real(job, input);
    if (shape->axes != 2 || shape->length[0] % tiles[0] != 0 || shape->length[1] % tiles[1] != 0)
        sb_refuse("--lens: %s is %s, which does not divide into the %" PRId64 " x %" PRId64
                  " tiles of --lens-grid",
                  sb_input_name(input), sb_shape_text(shape).text, tiles[0], tiles[1]);
    if (sb_max(shape->length[0] / tiles[0], shape->length[1] / tiles[1]) > SB_LARGEST_KERNEL)
        sb_refuse("--lens: %s is %s, and the limit for the side of a tile is %d",
                  sb_input_name(input), sb_shape_text(shape).text, SB_LARGEST_KERNEL);
    sb_claim_host_memory(&job->resources, sb_shape_size(shape) * (int64_t)sizeof(double),
                         "the lens");
    struct sb_mosaic mosaic = {
        sb_read_whole(&job->owner, &job->report, input, (struct sb_number){SB_DOUBLE, false}),
        {tiles[0], tiles[1]},
        (int)(shape->length[0] / tiles[0]),
        (int)(shape->length[1] / tiles[1])};
    for (int64_t tile = 0; tile < tiles[0] * tiles[1]; tile++)
        normalise(&mosaic, input, tile);
    sb_agree();
    return mosaic;
}

struct sb_lens sb_read_lens(struct sb_job *job, const char *location, const int64_t *tiles,
                            const struct sb_blur_axis *axes)
{
    double impulse = 1;
    struct sb_mosaic mosaic =
        location ? read_mosaic(job, location, tiles) : (struct sb_mosaic){&impulse, {1, 1}, 1, 1};
    return sb_blend_lens(&job->resources, &job->owner, mosaic, axes);
}
