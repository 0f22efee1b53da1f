#include "src/methods/watershed/frames.h"

#include <stdlib.h>

#include "src/base/error.h"
#include "src/methods/watershed/regions.h"

/* A larger frame would pin too much memory. */
#define MOST_PIXELS (INT64_C(1) << 27)

static struct sb_extent frames_of(const struct sb_watershed *watershed, int64_t frames)
{
    return (struct sb_extent){frames, watershed->stack.rows};
}

static struct sb_scratch scratch_for(void *context, const struct sb_device *device,
                                     struct sb_extent block)
{
    (void)device;
    struct sb_extent size = frames_of(context, block.frames);
    return (struct sb_scratch){sb_flood_scratch_bytes(context, size),
                               sb_flood_host_bytes(context, size)};
}

/* The trees are numbered through the block, and the basins of each frame from 1. */
static void flood_block(void *context, const struct sb_block_buffers *buffers)
{
    const struct sb_watershed *watershed = context;
    struct sb_range frames = buffers->piece.frames;
    struct sb_relief relief = sb_lay_out_relief(watershed, frames_of(watershed, frames.count),
                                                buffers->data[SB_IMAGE_LANE],
                                                buffers->data[SB_LABELS_LANE], buffers->scratch);
    struct sb_trees trees = sb_flood(watershed, buffers->device, &relief, NULL);

    int64_t *counts = sb_allocate(frames.count * (int64_t)sizeof *counts);
    int32_t *names = sb_allocate(trees.count * (int64_t)sizeof *names);
    for (int64_t frame = 0; frame < frames.count; frame++) {
        int32_t first = trees.before[frame * relief.rows];
        counts[frame] = trees.before[(frame + 1) * relief.rows] - first;
        for (int32_t i = 0; i < counts[frame]; i++)
            names[first + i] = 1 + i;
        sb_list_basins(watershed->regions, frames.first, frames.first + frame, 1,
                       trees.basins + first, counts[frame]);
    }
    sb_copy_now(buffers->device, buffers->data[SB_COUNT_LANE], counts,
                frames.count * (int64_t)sizeof *counts);
    sb_rename_basins(buffers->device, &relief, trees.count, names);
    free(names);
    free(counts);
    free(trees.basins);
    free(trees.before);
}

struct sb_stream sb_watershed_stream(struct sb_watershed *watershed)
{
    const struct sb_stack *stack = &watershed->stack;
    int64_t pixels = stack->rows * stack->columns;
    return (struct sb_stream){
        .item = "frame",
        .frames = stack->frames,
        .rows = 1,
        .tallies = true,
        .lanes[SB_IMAGE_LANE] = {sb_element_of(sb_level_number(watershed)), .per_frame = pixels,
                                 .input = stack->input, .must_be_finite = true},
        .lanes[SB_LABELS_LANE] = {SB_INT32, .per_frame = pixels, .is_written = true,
                                  .dataset = SB_LABELS_DATASET},
        .lanes[SB_COUNT_LANE] = {SB_INT64, .per_frame = 1, .is_written = true,
                                 .dataset = SB_COUNT_DATASET},
        .scratch = scratch_for,
        .block = flood_block,
        .context = watershed,
    };
}

bool sb_suits_a_stream(const struct sb_resources *resources, struct sb_stream *stream)
{
    return stream->frames >= sb_max(2, resources->ranks) &&
           stream->lanes[SB_IMAGE_LANE].per_frame <= MOST_PIXELS &&
           sb_stream_fits(resources, stream);
}
