#include "src/methods/regions/frames.h"

#include <stdlib.h>
#include <string.h>

#include "kernels/base/arena.h"
#include "kernels/regions/forest.h"
#include "src/base/allocation.h"
#include "src/methods/regions/table.h"

/* A larger frame would pin too much memory. */
#define MOST_VOXELS (INT64_C(1) << 27)

/* Measures, lists and labels a batch of the trees. They are numbered through all frames, and the
 * regions of each frame from 1, so `counts` has those that earlier batches have listed. */
static void take_batch(const struct sb_segmentation *segmentation,
                       const struct sb_subvolume *subvolume, const int32_t *before,
                       struct sb_range batch, int64_t *labels, int64_t *counts)
{
    int frames = subvolume->voxels.frames;
    sb_measure_subvolume(segmentation, subvolume, NULL, before[frames], batch, 0);
    for (int frame = 0; frame < frames; frame++) {
        int64_t first = sb_max(0, before[frame] - batch.first);
        int64_t count = sb_min(before[frame + 1] - batch.first, batch.count) - first;
        if (count <= 0)
            continue;
        struct sb_sums *regions = segmentation->list->sums + first;
        int64_t label = counts[frame] + 1;
        if (labels)
            sb_label_regions(segmentation, regions, count, label, labels + first);
        if (segmentation->inputs[SB_MARKERS])
            count = sb_merge_by_marker(regions, count);
        counts[frame] += sb_count_kept(segmentation, regions, count);
        sb_list_regions(segmentation, subvolume->frame, subvolume->frame + frame, regions, count,
                        label);
    }
    if (labels)
        sb_send_labels(subvolume, labels, batch, SB_INT32);
}

void sb_segment_frames(const struct sb_segmentation *segmentation,
                       const struct sb_subvolume *subvolume, int64_t *counts)
{
    for (int i = 0; i < SB_MOST_RELAXATIONS && segmentation->relaxations[i].run; i++)
        segmentation->relaxations[i].run(segmentation, subvolume, false);
    int frames = subvolume->voxels.frames;
    int32_t *before = sb_allocate((frames + 2) * (int64_t)sizeof *before);
    segmentation->number(segmentation, subvolume, before);

    int64_t trees = before[frames], at_once = sb_trees_at_once(segmentation, trees);
    bool relabels = frames > 1 || !sb_numbers_all(segmentation);
    int64_t *labels = relabels ? sb_allocate(at_once * (int64_t)sizeof *labels) : NULL;
    memset(counts, 0, frames * sizeof *counts);
    for (int64_t done = 0; done < trees; done += at_once)
        take_batch(segmentation, subvolume, before,
                   (struct sb_range){done, sb_min(at_once, trees - done)}, labels, counts);
    if (relabels)
        sb_rename_trees(subvolume->device, subvolume->arrays[SB_NUMBERS].data,
                        sb_voxel_count(&subvolume->voxels), subvolume->scratch, NULL);
    free(labels);
    free(before);
}

/* All but the operands. */
static struct sb_subvolume lay_out(const struct sb_segmentation *segmentation,
                                   struct sb_arena *arena, int64_t frames)
{
    struct sb_subvolume subvolume = {.voxels = sb_whole_frames(&segmentation->stack, frames)};
    sb_take_arrays(segmentation, arena, sb_voxel_count(&subvolume.voxels), SB_LEVELS, SB_NUMBERS,
                   subvolume.arrays);
    subvolume.scratch_bytes = sb_subvolume_scratch_bytes(segmentation, &subvolume.voxels);
    subvolume.scratch = sb_take(arena, subvolume.scratch_bytes, 1);
    return subvolume;
}

static struct sb_scratch scratch_for(void *context, const struct sb_device *device,
                                     struct sb_block_shape block)
{
    (void)device;
    struct sb_arena arena = {0};
    struct sb_voxels voxels = lay_out(context, &arena, block.frames).voxels;
    return (struct sb_scratch){arena.bytes, sb_usual_list_bytes(context, &voxels)};
}

struct sb_subvolume sb_block_subvolume(const struct sb_segmentation *segmentation,
                                       const struct sb_block_buffers *buffers)
{
    struct sb_subvolume subvolume =
        lay_out(segmentation, &(struct sb_arena){buffers->scratch}, buffers->piece.frames.count);
    subvolume.device = buffers->device;
    subvolume.frame = buffers->piece.frames.first;
    for (enum sb_voxel_array array = 0; array < SB_INPUT_ARRAYS; array++) {
        if (sb_has_array(segmentation, array))
            subvolume.arrays[array] =
                (struct sb_values){buffers->data[array], sb_array_precision(segmentation, array)};
    }
    subvolume.arrays[SB_NUMBERS].data = buffers->data[SB_LABELS_OPERAND];
    return subvolume;
}

static void segment_block(void *context, const struct sb_block_buffers *buffers)
{
    struct sb_subvolume subvolume = sb_block_subvolume(context, buffers);
    int64_t bytes = subvolume.voxels.frames * (int64_t)sizeof(int64_t),
            *counts = sb_allocate(bytes);
    sb_segment_frames(context, &subvolume, counts);
    sb_copy_now(buffers->device, buffers->data[SB_COUNT_OPERAND], counts, bytes);
    free(counts);
}

struct sb_stream sb_segmentation_stream(struct sb_segmentation *segmentation)
{
    const struct sb_stack *stack = &segmentation->stack;
    int64_t voxels = stack->depth * stack->rows * stack->columns;
    struct sb_stream stream = {
        .item = stack->dims == 2 ? "frame" : "volume",
        .frames = sb_stack_items(stack),
        .rows = 1,
        .accumulates = true,
        .operands[SB_LABELS_OPERAND] = {segmentation->label_element, .per_frame = voxels,
                                        .is_written = true, .dataset = SB_LABELS_DATASET},
        .operands[SB_COUNT_OPERAND] = {SB_INT64, .per_frame = 1, .is_written = true,
                                       .dataset = SB_COUNT_DATASET},
        .scratch = scratch_for,
        .block = segment_block,
        .context = segmentation,
    };
    for (enum sb_voxel_array array = 0; array < SB_INPUT_ARRAYS; array++) {
        struct sb_number number = {sb_array_precision(segmentation, array)};
        if (sb_has_array(segmentation, array))
            stream.operands[array] =
                (struct sb_operand){sb_element_of(number), .per_frame = voxels,
                                    .input = segmentation->inputs[array], .must_be_finite = true};
    }
    return stream;
}

bool sb_suits_a_stream(const struct sb_resources *resources, struct sb_stream *stream)
{
    const struct sb_operand *labels = &stream->operands[SB_LABELS_OPERAND];
    return stream->frames >= sb_max(2, resources->ranks) && labels->element == SB_INT32 &&
           labels->per_frame <= MOST_VOXELS && sb_stream_fits(resources, stream);
}

int64_t sb_stream_list_bytes(const struct sb_resources *resources, const struct sb_stream *stream)
{
    return resources->host_bytes - stream->plan.host_bytes +
           scratch_for(stream->context, resources->device, stream->plan.block).host_bytes;
}
