/* The sum over the poses never takes the basis. The host adds the poses into a trail for each node,
 * and the device convolves that with the lens. */
#include "src/methods/blur/shake.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "src/base/allocation.h"

enum { POSES_OPERAND = SB_KERNELS_OPERAND + 1 };

static int64_t node_count(const struct sb_shake *shake)
{
    return (int64_t)shake->axes[0].nodes * shake->axes[1].nodes;
}

static int lens_side(const struct sb_shake *shake, int axis)
{
    return axis == 0 ? shake->lens.lenses.rows : shake->lens.lenses.columns;
}

/* Where the lens's first pixel falls in the kernel, along y and x. */
static void corner_of(const struct sb_shake *shake, int64_t pose, int64_t node, double *corner)
{
    sb_move_node(&shake->poses.all[pose], shake->axes, node, corner);
    for (int axis = 0; axis < 2; axis++)
        corner[axis] += (shake->axes[axis].taps - lens_side(shake, axis)) / 2.0;
}

static struct sb_placement placement_of(const struct sb_shake *shake, int64_t pose, int64_t node)
{
    double corner[2];
    corner_of(shake, pose, node, corner);
    struct sb_placement placement = {(int32_t)node};
    for (int axis = 0; axis < 2; axis++) {
        /* From further out, no light falls in the kernel just the same. */
        double near = fmax(-lens_side(shake, axis), fmin(corner[axis], shake->axes[axis].taps));
        placement.corner[axis] = (int32_t)floor(near);
        placement.fractions[axis] = (float)(near - floor(near));
    }
    return placement;
}

/* The least and the greatest corner that any weight falls on. A pose's motion is linear in the
 * place, so those are at the grid's own corners. */
static void find_extremes(const struct sb_shake *shake, int axis, int64_t *extremes)
{
    const int64_t across = shake->axes[1].nodes, last = node_count(shake) - 1;
    const int64_t nodes[] = {0, across - 1, last + 1 - across, last};
    double least = INFINITY, most = -INFINITY, corner[2];
    for (int64_t pose = 0; pose < shake->poses.count; pose++) {
        for (int i = 0; i < SB_LENGTH(nodes) && shake->poses.all[pose].weight > 0; i++) {
            corner_of(shake, pose, nodes[i], corner);
            least = fmin(least, corner[axis]);
            most = fmax(most, corner[axis]);
        }
    }
    const double rounding = 1e-9;
    extremes[0] = (int64_t)floor(least + rounding);
    extremes[1] = (int64_t)ceil(most - rounding);
}

int64_t sb_needed_taps(const struct sb_shake *shake, int axis)
{
    int64_t extremes[2], centre = shake->axes[axis].taps / 2;
    find_extremes(shake, axis, extremes);
    return 1 + 2 * sb_max(centre - extremes[0] - shake->lens.lit[axis][0],
                          extremes[1] + shake->lens.lit[axis][1] - centre);
}

static int64_t lens_floats(const struct sb_shake *shake)
{
    return (int64_t)lens_side(shake, 0) * lens_side(shake, 1);
}

static void send_lenses(void *context, const struct sb_device *device, void *state)
{
    const struct sb_shake *shake = context;
    sb_copy_now(device, state, shake->lens.lenses.data,
                node_count(shake) * lens_floats(shake) * (int64_t)sizeof(float));
}

static struct sb_lenses lenses_from(const struct sb_shake *shake,
                                    const struct sb_block_buffers *buffers, int64_t node)
{
    struct sb_lenses lenses = shake->lens.lenses;
    lenses.data = (float *)buffers->state + node * lens_floats(shake);
    return lenses;
}

static struct sb_images kernels_of(const struct sb_shake *shake,
                                   const struct sb_block_buffers *buffers)
{
    return (struct sb_images){buffers->data[SB_KERNELS_OPERAND], buffers->piece.frames.count,
                              shake->axes[0].taps, shake->axes[1].taps};
}

static int64_t kernel_floats(const struct sb_shake *shake)
{
    return (int64_t)shake->axes[0].taps * shake->axes[1].taps;
}

static struct sb_stream stream_of(struct sb_shake *shake, int64_t kernels, struct sb_operand poses)
{
    return (struct sb_stream){
        .item = "kernel",
        .frames = kernels,
        .rows = 1,
        .operands = {[SB_KERNELS_OPERAND] = {SB_FLOAT32, kernel_floats(shake), .is_written = true},
                     [POSES_OPERAND] = poses},
        .state_bytes = node_count(shake) * lens_floats(shake) * (int64_t)sizeof(float),
        .prepare = send_lenses,
        .context = shake,
    };
}

static void fill_placements(const void *context, struct sb_stream_piece piece,
                            void *const *operands, void *elements)
{
    (void)operands;
    struct sb_placement *placements = elements;
    int64_t nodes = node_count(context), first = piece.frames.first;
    for (int64_t i = first; i < first + piece.frames.count; i++)
        placements[i - first] = placement_of(context, i / nodes, i % nodes);
}

static void place_block(void *context, const struct sb_block_buffers *buffers)
{
    sb_place_lenses(buffers->device, lenses_from(context, buffers, 0), buffers->data[POSES_OPERAND],
                    kernels_of(context, buffers));
}

struct sb_stream sb_basis_stream(struct sb_shake *shake)
{
    struct sb_operand placements = {SB_UINT8, sizeof(struct sb_placement), .fill = fill_placements};
    struct sb_stream stream = stream_of(shake, shake->poses.count * node_count(shake), placements);
    stream.block = place_block;
    return stream;
}

static int64_t trail_floats(const struct sb_shake *shake)
{
    return (int64_t)shake->trails.rows * shake->trails.columns;
}

static void add_poses(const struct sb_shake *shake, int64_t node, double *trail)
{
    const struct sb_trails *box = &shake->trails;
    for (int64_t pose = 0; pose < shake->poses.count; pose++) {
        struct sb_placement at = placement_of(shake, pose, node);
        for (int i = 0; i < 4; i++) {
            int64_t y = at.corner[0] + i / 2 - box->corner[0];
            int64_t x = at.corner[1] + i % 2 - box->corner[1];
            if (y >= 0 && y < box->rows && x >= 0 && x < box->columns)
                trail[y * box->columns + x] += shake->poses.all[pose].weight *
                                               (i / 2 ? at.fractions[0] : 1.0 - at.fractions[0]) *
                                               (i % 2 ? at.fractions[1] : 1.0 - at.fractions[1]);
        }
    }
}

static void fill_trails(const void *context, struct sb_stream_piece piece, void *const *operands,
                        void *elements)
{
    (void)operands;
    int64_t floats = trail_floats(context);
#pragma omp parallel for
    for (int64_t i = 0; i < piece.frames.count; i++) {
        double *trail = sb_allocate(floats * (int64_t)sizeof *trail);
        add_poses(context, piece.frames.first + i, trail);
        sb_cast(SB_FLOAT64, trail, SB_FLOAT32, (float *)elements + i * floats, floats);
        free(trail);
    }
}

static void drag_block(void *context, const struct sb_block_buffers *buffers)
{
    struct sb_shake *shake = context;
    struct sb_images kernels = kernels_of(shake, buffers);
    struct sb_trails trails = shake->trails;
    trails.data = buffers->data[POSES_OPERAND];
    sb_drag_lenses(buffers->device, lenses_from(shake, buffers, buffers->piece.frames.first),
                   trails, kernels);

    int64_t floats = kernel_floats(shake), bytes = kernels.count * floats * (int64_t)sizeof(float);
    float *values = sb_allocate(bytes);
    sb_copy_now(buffers->device, values, kernels.data, bytes);
    for (int64_t i = 0; i < kernels.count; i++) {
        double lost = 1;
        for (int64_t k = 0; k < floats; k++)
            lost -= values[i * floats + k];
        shake->most_lost = fmax(shake->most_lost, lost);
    }
    free(values);
}

static struct sb_scratch scratch_for(void *context, const struct sb_device *device,
                                     struct sb_block_shape block)
{
    (void)device;
    int64_t each = kernel_floats(context) * (int64_t)sizeof(float) +
                   trail_floats(context) * (int64_t)sizeof(double);
    return (struct sb_scratch){.host_bytes = block.frames * each};
}

/* To add a pose to a node's trail, and to multiply a pixel of the trail by one of the lens. */
static const double POSE_NANOSECONDS = 50, DRAG_NANOSECONDS = 1;

struct sb_stream sb_psf_stream(struct sb_shake *shake)
{
    int sides[2];
    for (int axis = 0; axis < 2; axis++) {
        int64_t extremes[2], taps = shake->axes[axis].taps;
        find_extremes(shake, axis, extremes);
        int64_t first = sb_clamp(extremes[0], 1 - lens_side(shake, axis), taps - 1);
        shake->trails.corner[axis] = (int)first;
        sides[axis] = (int)(sb_clamp(extremes[1], first, taps - 1) + 1 - first);
    }
    shake->trails.rows = sides[0];
    shake->trails.columns = sides[1];
    struct sb_operand trails = {SB_FLOAT32, trail_floats(shake), .fill = fill_trails};
    struct sb_stream stream = stream_of(shake, node_count(shake), trails);
    stream.scratch = scratch_for;
    stream.row_work = POSE_NANOSECONDS * (double)shake->poses.count +
                      DRAG_NANOSECONDS * (double)trail_floats(shake) * (double)lens_floats(shake);
    stream.block = drag_block;
    stream.is_unsaved = true;
    return stream;
}
