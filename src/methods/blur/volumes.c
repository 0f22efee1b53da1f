#include "src/methods/blur/volumes.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

#include "src/base/allocation.h"
#include "src/base/error.h"
#include "src/base/stop.h"
#include "src/base/world.h"
#include "src/methods/blur/coverage.h"
#include "src/methods/fourier/filtering.h"

/* A convolution's rounding error is about this much of the root mean square of its result. */
static const double ROUNDING = 2 * FLT_EPSILON;

enum { FLOAT_BYTES = sizeof(float) };

struct sb_volume_work {
    struct sb_volume_blur blur;
    struct sb_box *box;
    const struct sb_device *home;
    bool is_split; /* The ranks share each volume. */
    int ranks;
    struct sb_blur_volumes volumes;
    struct sb_response forward, adjoint;
    struct sb_volume_level *levels;
    void *sums;
};

/* Planning */

/* Both devices are fastest with factors up to 7, and with real rows of even length. */
static int64_t box_length(int64_t least, bool is_last_axis)
{
    int64_t step = is_last_axis ? 2 : 1, length = sb_round_up(least, step);
    while (!sb_has_no_factor_above(length, 7))
        length += step;
    return length;
}

struct sb_volume_blur sb_describe_volume_blur(const struct sb_stack *stack, const int64_t taps[3],
                                              const char *name)
{
    const int64_t voxels[] = {stack->depth, stack->rows, stack->columns};
    struct sb_volume_blur blur = {.items = sb_stack_items(stack)};
    struct sb_shape extended = {.axes = 3};
    bool is_too_long = false;
    for (int axis = 0; axis < 3; axis++) {
        extended.length[axis] = voxels[axis] + taps[axis] - 1;
        is_too_long |= extended.length[axis] > SB_LONGEST_GRID_AXIS / 2;
        blur.axes[axis] = (struct sb_volume_axis){(int)voxels[axis], (int)taps[axis]};
    }
    if (is_too_long || sb_shape_size(&extended) > SB_MAX_ELEMENTS)
        sb_refuse("%s: is %s once it is padded for the kernel, and the limits are 2^29 for a side "
                  "and 2^48 voxels",
                  name, sb_shape_text(&extended).text);
    return blur;
}

static struct sb_filter_kernel filter_kernel_of(const struct sb_volume_blur *blur)
{
    struct sb_filter_kernel kernel = {.bytes = FLOAT_BYTES};
    for (int axis = 0; axis < 3; axis++)
        kernel.bytes *= kernel.length[axis] = blur->axes[axis].taps;
    return kernel;
}

/* The bytes of a rank's arrays. They do not depend on where its part lies, so the rank with the
 * largest part needs the most. */
struct sizes {
    int64_t observed, estimate, weights, sums, levels;
};

static struct sizes sizes_for(const struct sb_volume_blur *blur, const struct sb_layout *layout)
{
    const struct sb_region *cells = &layout->fft.field.array.region;
    int64_t items = layout->fft.request.batch, voxels = blur->axes[2].voxels;
    int64_t weights = cells->stride[1];
    for (int axis = 0; axis < 2; axis++) {
        struct sb_volume_axis along = blur->axes[axis];
        voxels *= sb_min(cells->count[axis], along.voxels);
        weights *=
            sb_min(cells->count[axis], sb_coverage_entry(along, sb_extended_length(along)) + 1);
    }
    struct sizes sizes = {.observed = items * voxels * FLOAT_BYTES};
    if (blur->iterations == 0)
        return sizes;
    return (struct sizes){sizes.observed, layout->field_bytes, weights * FLOAT_BYTES,
                          sb_light_bytes(items, voxels),
                          items * (int64_t)sizeof(struct sb_volume_level)};
}

static struct sb_extra extra_memory(const void *context, const struct sb_layout *layout)
{
    const struct sb_volume_blur *blur = context;
    struct sizes sizes = sizes_for(blur, layout);
    struct sb_extra extra = {filter_kernel_of(blur).bytes + sb_modes_bytes(layout) +
                             sizes.observed + sizes.estimate + sizes.weights + sizes.sums +
                             sizes.levels};
    if (blur->iterations > 0)
        extra.host_bytes =
            sb_coverage_host_bytes(blur->axes, layout->fft.field.array.region.stride[1]) +
            layout->fft.request.batch * (int64_t)sizeof(struct sb_light) + sizes.levels;
    return extra;
}

struct sb_plan sb_plan_volume_blur(struct sb_boxes *boxes, const struct sb_volume_blur *blur,
                                   int64_t repeats, const struct sb_distribution *distribution)
{
    struct sb_problem problem = {
        .precision = SB_SINGLE,
        .real = true,
        .dims = 3,
        .items = blur->items,
        .forward = true,
        .inverse = true,
        .repeats = repeats,
        .iterations = 2 * blur->iterations,
        .keeps_axes = true,
    };
    for (int axis = 0; axis < 3; axis++)
        problem.length[axis] = box_length(sb_extended_length(blur->axes[axis]), axis == 2);
    return sb_plan_boxes(boxes, &(struct sb_demand){1, {problem}, extra_memory, blur},
                         distribution);
}

/* The arrays */

/* An array with one row for each place that `place_of` gives to the rank's rows of the box. */
static struct sb_grid rows_for(const struct sb_blur_volumes *volumes,
                               int (*place_of)(struct sb_volume_axis axis, int cell), int64_t row,
                               void *data)
{
    const struct sb_grid *cells = &volumes->grid;
    struct sb_grid rows = {data, 1, .count[2] = (int)row, .pitch = row};
    for (int axis = 0; axis < 2 && cells->count[axis] > 0; axis++) {
        int last = place_of(volumes->axes[axis], cells->first[axis] + cells->count[axis] - 1);
        rows.first[axis] = place_of(volumes->axes[axis], cells->first[axis]);
        rows.count[axis] = last - rows.first[axis] + 1;
    }
    return rows;
}

struct sb_volume_work *sb_prepare_volume_blur(struct sb_owner *owner,
                                              const struct sb_volume_blur *blur, struct sb_box *box,
                                              const struct sb_layout *layout, int ranks)
{
    const struct sb_device *home = sb_box_home(box);
    struct sizes sizes = sizes_for(blur, layout);
    struct sb_filter_kernel kernel = filter_kernel_of(blur);
    const float *response = sb_make_response(owner, box, layout, &kernel, blur->kernel);
    float scale = (float)(1 / (double)sb_product(layout->problem.length, 3));

    struct sb_volume_work *work = sb_allocate(sizeof *work);
    sb_own(owner, work, free);
    *work = (struct sb_volume_work){
        .blur = *blur,
        .box = box,
        .home = home,
        .is_split = layout->fft.request.split,
        .ranks = ranks,
        .volumes = {sb_box_field(box), {blur->axes[0], blur->axes[1], blur->axes[2]}},
        .forward = {response, scale, scale},
        .adjoint = {response, scale, -scale},
        .levels = sb_own_memory(owner, home, sizes.levels),
        .sums = sb_own_memory(owner, home, sizes.sums),
    };
    struct sb_blur_volumes *volumes = &work->volumes;
    volumes->observed = rows_for(volumes, sb_voxel_nearest, blur->axes[2].voxels,
                                 sb_own_memory(owner, home, sizes.observed));
    if (blur->iterations == 0)
        return work;
    volumes->estimate = sb_own_memory(owner, home, sizes.estimate);
    volumes->levels = work->levels;
    volumes->background = blur->background;
    volumes->weights = rows_for(volumes, sb_coverage_entry, volumes->grid.pitch,
                                sb_own_memory(owner, home, sizes.weights));
    sb_tabulate_weights(home, blur->axes, blur->kernel, volumes->weights);
    return work;
}

/* If the rank's cells include any of the volume's voxels, those are exactly the ones it loads. */
static bool has_voxels(const struct sb_blur_volumes *volumes)
{
    const struct sb_grid *cells = &volumes->grid;
    for (int axis = 0; axis < 2; axis++) {
        int first = cells->first[axis] - sb_margin(volumes->axes[axis]);
        if (sb_max(0, first) >= sb_min(volumes->axes[axis].voxels, first + cells->count[axis]))
            return false;
    }
    return cells->items > 0;
}

/* The observed voxels of so many items of the round, as a part of the whole batch. */
static struct sb_array observed_array(const struct sb_volume_work *work, int64_t items)
{
    const struct sb_grid *observed = &work->volumes.observed;
    const struct sb_volume_axis *axes = work->blur.axes;
    int64_t first_plane = sb_box_items(work->box).first * axes[0].voxels + observed->first[0];
    return (struct sb_array){
        .shape = {work->blur.items * axes[0].voxels, axes[1].voxels, axes[2].voxels},
        .element_bytes = FLOAT_BYTES,
        .region = sb_dense_region((struct sb_range){first_plane, items * observed->count[0]},
                                  (struct sb_range){observed->first[1], observed->count[1]},
                                  (struct sb_range){0, axes[2].voxels}),
        .data = observed->data,
        .batch = 1,
    };
}

/* The box counts the planes of later rounds with their margins and padding. */
static struct sb_staging staging_of(const struct sb_volume_work *work)
{
    struct sb_staging staging = sb_box_staging(work->box);
    staging.later_planes =
        staging.later_planes / work->volumes.grid.length[0] * work->blur.axes[0].voxels;
    return staging;
}

struct sb_transfer sb_begin_volume_load(struct sb_volume_work *work)
{
    work->volumes.grid = sb_box_field(work->box);
    struct sb_array array = observed_array(work, work->volumes.grid.items);
    struct sb_staging staging = staging_of(work);
    return sb_begin_load(&array, &staging);
}

static void crop_result(const struct sb_volume_work *work)
{
    const struct sb_blur_volumes *volumes = &work->volumes;
    const struct sb_grid *cells = &volumes->grid, *voxels = &volumes->observed;
    int corner[3];
    for (int axis = 0; axis < 3; axis++)
        corner[axis] = voxels->first[axis] + sb_margin(volumes->axes[axis]) - cells->first[axis];
    float *result = work->blur.iterations > 0 ? volumes->estimate : cells->data;
    int64_t row = cells->pitch * FLOAT_BYTES, plane = cells->count[1] * row;
    int64_t width = voxels->pitch * FLOAT_BYTES, area = voxels->count[1] * width;
    struct sb_strided_copy copy = sb_simplify_copy((struct sb_strided_copy){
        .to = {voxels->data, {0, voxels->count[0] * area, area, width}},
        .from = {(char *)(result + sb_grid_index(cells, corner[0], corner[1], corner[2])),
                 {0, cells->count[0] * plane, plane, row}},
        .count = {1, cells->items, voxels->count[0], voxels->count[1]},
        .width = width,
    });
    sb_device_copy(work->home, SB_COMPUTE, &copy, 1);
}

struct sb_transfer sb_begin_volume_store(struct sb_volume_work *work)
{
    int64_t items = has_voxels(&work->volumes) ? work->volumes.grid.items : 0;
    if (items > 0)
        crop_result(work);
    struct sb_array array = observed_array(work, items);
    struct sb_staging staging = staging_of(work);
    return sb_begin_store(&array, &staging);
}

/* Computing */

static double volume_size(const struct sb_volume_blur *blur)
{
    return (double)blur->axes[0].voxels * blur->axes[1].voxels * blur->axes[2].voxels;
}

static struct sb_light light_of_all_ranks(struct sb_light own)
{
    int64_t ranks = 0;
    struct sb_light *parts = sb_append_all(NULL, &ranks, &own, 1, sizeof own), all = {0};
    for (int64_t rank = 0; rank < ranks; rank++) {
        all.sum += parts[rank].sum;
        all.squares += parts[rank].squares;
    }
    free(parts);
    return all;
}

static void measure_levels(const struct sb_volume_work *work)
{
    const struct sb_grid *observed = &work->volumes.observed;
    int64_t items = work->volumes.grid.items;
    if (items == 0)
        return;
    struct sb_light *light = sb_allocate(items * (int64_t)sizeof *light);
    if (has_voxels(&work->volumes))
        sb_copy_now(work->home, light,
                    sb_sum_light(work->home, observed->data, items,
                                 sb_grid_rows(observed) * observed->pitch, work->sums),
                    items * (int64_t)sizeof *light);
    if (work->is_split)
        light[0] = light_of_all_ranks(light[0]);

    struct sb_volume_level *levels = sb_allocate(items * (int64_t)sizeof *levels);
    double size = volume_size(&work->blur);
    for (int64_t i = 0; i < items; i++)
        levels[i] = (struct sb_volume_level){
            (float)(light[i].sum / size),
            (float)fmax(FLT_MIN, ROUNDING * sqrt(light[i].squares / size))};
    sb_copy_now(work->home, work->levels, levels, items * (int64_t)sizeof *levels);
    free(levels);
    free(light);
}

/* Each convolution is followed by a step on the cells, which leaves in the box what the next one
 * needs. A flat start needs no convolution for its first Ax. */
static void restore(struct sb_volume_work *work, struct sb_progress *progress)
{
    const struct sb_blur_volumes *volumes = &work->volumes;
    bool is_flat = work->blur.start == SB_FLAT_START;
    /* Rank 0 shows the progress, and the other ranks have rounds like its own. */
    double round_bytes = volume_size(&work->blur) * FLOAT_BYTES * (double)volumes->grid.items *
                         (work->is_split ? 1 : work->ranks);
    measure_levels(work);
    (is_flat ? sb_start_from_mean : sb_start_from_input)(work->home, volumes);
    for (int64_t i = 0; i < work->blur.iterations; i++) {
        sb_stop_if_asked();
        bool compares = i > 0 || !is_flat;
        if (compares)
            sb_box_run_with_steps(work->box, sb_response_step(&work->forward),
                                  sb_comparison_step(volumes), i > 0);
        sb_box_run_with_steps(work->box, sb_response_step(&work->adjoint),
                              sb_correction_step(volumes), compares);
        sb_progress_add(progress, round_bytes, sb_now());
    }
}

void sb_blur_volumes(struct sb_volume_work *work, struct sb_progress *progress)
{
    if (work->blur.iterations > 0) {
        restore(work, progress);
        return;
    }
    sb_extend_volumes(work->home, &work->volumes);
    sb_box_run_with_step(work->box, sb_response_step(&work->forward));
}
