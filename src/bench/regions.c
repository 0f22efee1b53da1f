#include "src/bench/regions.h"

#include <stdlib.h>

#include "src/base/allocation.h"
#include "src/base/error.h"
#include "src/base/host.h"
#include "src/bench/smooth_noise.h"
#include "src/bench/stacks.h"
#include "src/bench/stream.h"
#include "src/methods/regions/frames.h"
#include "src/methods/regions/split.h"
#include "src/methods/regions/table.h"

struct trial {
    const struct sb_segmentation *segmentation;
    sb_label_check *is_right;
};

struct sb_stack sb_bench_regions_stack(const struct sb_job *job, struct sb_bench *bench,
                                       int64_t dims)
{
    int64_t side = job->resources.device->kind == SB_GPU ? 8192 : 2048;
    if (bench->shape.axes == 0 && dims != 3)
        bench->shape = (struct sb_shape){2, {side, side}};
    return sb_bench_images(job, bench, dims, 1, SB_FLOAT32);
}

/* Every array of a benchmark has 4 bytes a voxel. */
static void *fetch_frame(const struct sb_subvolume *subvolume, enum sb_voxel_array array, int frame)
{
    int64_t bytes =
        sb_voxel_count(&subvolume->voxels) / subvolume->voxels.frames * (int64_t)sizeof(float);
    const char *data = subvolume->arrays[array].data;
    return data ? sb_fetch(subvolume->device, data + frame * bytes, bytes) : NULL;
}

static double frame_error(const struct trial *trial, const struct sb_subvolume *subvolume,
                          int frame, int64_t count)
{
    struct sb_labelled labelled = {subvolume->voxels, fetch_frame(subvolume, SB_IMAGE, frame),
                                   fetch_frame(subvolume, SB_LEVELS, frame),
                                   fetch_frame(subvolume, SB_NUMBERS, frame), count};
    labelled.voxels.frames = 1;
    bool is_right = trial->is_right(trial->segmentation, &labelled);
    free(labelled.image);
    free(labelled.levels);
    free(labelled.labels);
    return is_right ? 0 : 1;
}

static void make_frames(const void *context, struct sb_range elements, void *to)
{
    sb_make_smooth_noise(&((const struct trial *)context)->segmentation->stack, elements, to);
}

static double block_error(const void *context, const struct sb_block_buffers *buffers)
{
    const struct trial *trial = context;
    struct sb_subvolume subvolume = sb_block_subvolume(trial->segmentation, buffers);
    int64_t *counts = sb_fetch(buffers->device, buffers->data[SB_COUNT_OPERAND],
                               subvolume.voxels.frames * (int64_t)sizeof *counts);
    double error = 0;
    for (int frame = 0; frame < subvolume.voxels.frames; frame++)
        error += frame_error(trial, &subvolume, frame, counts[frame]);
    free(counts);
    return error;
}

static void bench_frames(struct sb_job *job, struct sb_bench *bench,
                         struct sb_segmentation *segmentation, const struct trial *trial)
{
    const struct sb_stack *stack = &segmentation->stack;
    int64_t share = sb_ceil_div(sb_stack_items(stack), job->resources.ranks);
    if (share * stack->depth * stack->rows * stack->columns > SB_MOST_VOXELS)
        sb_refuse("--shape: a rank's share must have fewer than 2^31 pixels; give a smaller shape, "
                  "or use more ranks");
    struct sb_stream stream = sb_segmentation_stream(segmentation);
    segmentation->list_bytes = job->resources.host_bytes;
    sb_open_sums_list(&job->owner, segmentation, job->resources.device);
    sb_bench_stream(job, bench, &stream, (struct sb_trial){make_frames, block_error, trial});
}

static void fill_slabs(struct sb_job *job, struct sb_bench *bench, struct sb_slabs *slabs)
{
    const struct sb_slab *first = slabs->list, *last = first + slabs->layout.count - 1;
    int64_t layer = sb_layer_size(&slabs->layout.largest);
    struct sb_range own = {first->own.first * layer,
                           (last->own.first + last->own.count - first->own.first) * layer};
    float *image = sb_allocate(own.count * (int64_t)sizeof *image);
    if (own.count > 0)
        sb_make_smooth_noise(&slabs->segmentation->stack, own, image);
    sb_bench_elements(job, bench, SB_FLOAT32, own, image);
    for (const struct sb_slab *slab = first; slab < first + slabs->count; slab++)
        sb_copy_now(slabs->layout.staging.device,
                    (float *)slab->arrays[SB_IMAGE].data +
                        (slab->own.first - slab->with_halos.first) * layer,
                    image + slab->own.first * layer - own.first,
                    slab->own.count * layer * (int64_t)sizeof *image);
    free(image);
    sb_fill_halos(slabs, SB_IMAGE);
}

static void poison_slabs(const struct sb_slabs *slabs)
{
    sb_poison(slabs->layout.device, slabs->window.scratch, slabs->window.scratch_bytes);
    for (int64_t i = 0; i < slabs->count; i++) {
        struct sb_subvolume subvolume = sb_slab_at_home(slabs, &slabs->list[i]);
        for (enum sb_voxel_array array = SB_INPUT_ARRAYS; array < SB_VOXEL_ARRAYS; array++) {
            if (subvolume.arrays[array].data)
                sb_poison(subvolume.device, subvolume.arrays[array].data,
                          sb_voxel_count(&subvolume.voxels) * (int64_t)sizeof(float));
        }
    }
}

static void bench_slabs(struct sb_job *job, struct sb_bench *bench,
                        struct sb_segmentation *segmentation, const struct trial *trial)
{
    struct sb_slab_layout layout = sb_plan_slabs(&job->resources, &job->report, segmentation);
    struct sb_slabs slabs = sb_allocate_slabs(&job->owner, segmentation, layout);
    segmentation->list_bytes = layout.list_bytes;
    sb_open_sums_list(&job->owner, segmentation, layout.device);
    fill_slabs(job, bench, &slabs);

    int64_t count = 0;
    while (sb_bench_next(bench)) {
        if (bench->is_last)
            poison_slabs(&slabs);
        sb_bench_start(job, bench);
        count = sb_segment_slabs(&slabs, (struct sb_label_taker){0});
        sb_bench_stop(job, bench);
    }
    /* With the neighbours' own labels in the halos, the check reaches across the seams. */
    sb_fill_halos(&slabs, SB_NUMBERS);
    double error = 0;
    for (int64_t i = 0; i < slabs.count; i++) {
        struct sb_subvolume subvolume = sb_slab_at_home(&slabs, &slabs.list[i]);
        error += frame_error(trial, &subvolume, 0, count);
    }
    sb_accept_worst(bench, error);
}

void sb_bench_regions(struct sb_job *job, struct sb_bench *bench,
                      struct sb_segmentation *segmentation, sb_label_check *is_right)
{
    struct trial trial = {segmentation, is_right};
    bench->unchecked = "the table of the regions";
    (sb_stack_items(&segmentation->stack) == 1 ? bench_slabs : bench_frames)(job, bench,
                                                                             segmentation, &trial);
}
