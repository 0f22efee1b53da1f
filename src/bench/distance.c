/* The distances within smoothed noise that is cut at a level.
 *
 * The check searches the neighbourhood of some voxels for their nearest background. It does that in
 * a copy of the image on the host, so the ranks together can search across their slabs. */
#include <math.h>
#include <stdlib.h>

#include "src/base/host.h"
#include "src/base/world.h"
#include "src/bench/smooth_noise.h"
#include "src/bench/stacks.h"
#include "src/bench/stream.h"
#include "src/bench/table.h"
#include "src/commands/distance.h"
#include "src/commands/shared/foreground.h"
#include "src/methods/distance/items.h"
#include "src/methods/distance/slabs.h"

enum { SAMPLES = 2000, THREADED_REACH = 16 };

/* The searches of one rank look at about so many voxels at most. */
static const double MOST_LOOKS = 1e9;

/* About 30% of a volume lies above this level, and 40% of a frame. */
static const double LEVEL = 0.01;

/* Consecutive rows of the image. */
struct part {
    const float *image;
    struct sb_range elements;
};

/* The least square of a distance from a voxel to the part's background, within a cube of `reach`
 * steps round it. It is INT64_MAX if there is none. */
static int64_t search(const struct sb_distance *distance, struct part part, int64_t voxel,
                      int64_t reach)
{
    const struct sb_stack *stack = &distance->stack;
    int64_t x = voxel % stack->columns, y = voxel / stack->columns % stack->rows;
    int64_t z = voxel / (stack->columns * stack->rows) % stack->depth, least = INT64_MAX;
    int64_t left = sb_min(reach, x), right = sb_min(reach, stack->columns - 1 - x);
#pragma omp parallel for collapse(2) reduction(min : least) if (reach > THREADED_REACH)
    for (int64_t dz = -sb_min(reach, z); dz <= sb_min(reach, stack->depth - 1 - z); dz++) {
        for (int64_t dy = -sb_min(reach, y); dy <= sb_min(reach, stack->rows - 1 - y); dy++) {
            int64_t at = voxel + (dz * stack->rows + dy) * stack->columns - part.elements.first;
            for (int64_t dx = -left; dx <= right && at >= 0 && at < part.elements.count; dx++) {
                if (!sb_is_foreground_single(distance->foreground, part.image[at + dx]))
                    least = sb_min(least, dz * dz + dy * dy + dx * dx);
            }
        }
    }
    return least;
}

static double looks_within(const struct sb_stack *stack, int64_t reach)
{
    double looks = 1;
    for (enum sb_image_axis axis = 0; axis < SB_IMAGE_AXES; axis++)
        looks *= (double)sb_min(2 * reach + 1, sb_image_length(stack, axis));
    return looks;
}

/* The largest relative error among the samples. A search reaches as far as the distance that was
 * found, so it sees any that is too long, and finds nothing for one that is too short. If the parts
 * are slabs, it is collective, and the samples are those of all ranks. */
static double sampled_error(const struct sb_distance *distance, struct part part,
                            const struct sb_device *device, const float *result, bool is_slab)
{
    const struct sb_stack *stack = &distance->stack;
    struct sb_range sampled =
        is_slab ? (struct sb_range){0, sb_shape_size(&stack->shape)} : part.elements;
    double worst = 0, looks = 0;
    for (int sample = 0; sample < SAMPLES && looks < MOST_LOOKS; sample++) {
        int64_t voxel = sampled.first + sb_sample_at(sample, sampled.count);
        int64_t at = voxel - part.elements.first;
        float own = 0;
        if (at >= 0 && at < part.elements.count)
            sb_copy_now(device, &own, result + at, sizeof own);
        double found = own >= 0 ? own : INFINITY;
        found = is_slab ? sb_most_of_all(found) : found;
        if (found > (double)(stack->depth + stack->rows + stack->columns))
            return INFINITY;
        int64_t reach = (int64_t)ceil(found), square = search(distance, part, voxel, reach);
        double right = sqrt((double)(is_slab ? sb_least_of_all(square) : square));
        worst = fmax(worst, fabs(found - right) / fmax(1, right));
        looks += looks_within(stack, reach);
    }
    return worst;
}

static void make_items(const void *context, struct sb_range elements, void *to)
{
    sb_make_smooth_noise(&((const struct sb_distance *)context)->stack, elements, to);
}

static double block_error(const void *context, const struct sb_block_buffers *buffers)
{
    struct sb_range elements = buffers->elements[SB_SOURCE_OPERAND];
    float *image = sb_fetch(buffers->device, buffers->data[SB_SOURCE_OPERAND],
                            elements.count * (int64_t)sizeof *image);
    double error = sampled_error(context, (struct part){image, elements}, buffers->device,
                                 buffers->data[SB_RESULT_OPERAND], false);
    free(image);
    return error;
}

/* The passes would overwrite an image in the slabs' own arrays, so it has memory of its own. */
static void bench_slabs(struct sb_job *job, struct sb_bench *bench,
                        const struct sb_distance *distance)
{
    const struct sb_stack *stack = &distance->stack;
    int64_t layers = sb_image_length(stack, sb_outer_axis(stack));
    int64_t layer = sb_shape_size(&stack->shape) / layers;
    int64_t most_bytes = sb_ceil_div(layers, job->resources.ranks) * layer * (int64_t)sizeof(float);
    struct sb_resources resources = job->resources;
    sb_claim_host_memory(&resources, most_bytes, "the benchmark's image");
    /* If a slab would take more than half of the GPU's memory, the arrays are paged. */
    if (resources.device_bytes >= 2 * most_bytes)
        resources.device_bytes -= most_bytes;
    struct sb_distance_slabs slabs = sb_plan_distance_slabs(&resources, &job->report, distance);
    sb_open_distance_slabs(&resources, &job->owner, &slabs);

    const struct sb_device *home = slabs.staging.device;
    struct sb_range elements = {slabs.layers.first * layer, slabs.layers.count * layer};
    int64_t bytes = elements.count * (int64_t)sizeof(float);
    float *image = sb_own_memory(&job->owner, &sb_cpu, bytes), *at_home = image;
    sb_make_smooth_noise(stack, elements, image);
    sb_bench_elements(job, bench, SB_FLOAT32, elements, image);
    if (!home->is_host && bytes > 0) {
        at_home = sb_own_memory(&job->owner, home, bytes);
        sb_copy_now(home, at_home, image, bytes);
        job->report.device_bytes += most_bytes;
    }

    const float *result = NULL;
    while (sb_bench_next(bench)) {
        for (int i = 0; i < SB_LENGTH(slabs.arrays) && bench->is_last; i++)
            sb_poison(home, slabs.arrays[i], bytes);
        sb_bench_start(job, bench);
        bench->exchanged += sb_distance_exchange_seconds(&slabs);
        result = sb_transform_slabs(&slabs, at_home);
        bench->exchanged -= sb_distance_exchange_seconds(&slabs);
        sb_bench_stop(job, bench);
        sb_require_slab_background(&slabs, 0, result);
    }
    sb_accept_worst(bench,
                    sampled_error(distance, (struct part){image, elements}, home, result, true));
}

void sb_time_distance(struct sb_job *job, struct sb_bench *bench)
{
    const struct sb_distance_options *opt = job->step->options;
    struct sb_distance distance = sb_describe_distance(
        sb_bench_images(job, bench, opt->dims, 256, SB_FLOAT32), (const double[]){1, 1, 1});
    distance.foreground = sb_foreground_of(job->step, SB_FLOAT32, &opt->min_value);
    if (!distance.foreground.has_least)
        distance.foreground = (struct sb_foreground){true, (float)LEVEL};
    if (sb_stack_items(&distance.stack) == 1) {
        bench_slabs(job, bench, &distance);
        return;
    }
    struct sb_stream stream = sb_distance_stream(&distance);
    sb_bench_stream(job, bench, &stream, (struct sb_trial){make_items, block_error, &distance});
}
