#include "src/methods/distance/items.h"

#include <stdlib.h>

#include "kernels/base/arena.h"

/* A larger item would pin too much memory. */
#define MOST_VOXELS (INT64_C(1) << 27)

/* The first voxels of so many items are fetched at a time. */
enum { ITEMS_AT_ONCE = 4096 };

/* What one core takes for a voxel along one axis, if the distances are large. */
static const double PASS_NANOSECONDS = 10;

static int64_t item_voxels(const struct sb_stack *stack)
{
    return stack->depth * stack->rows * stack->columns;
}

/* Each pass writes into `to` at its axis. */
struct arrays {
    void *to[SB_IMAGE_AXES], *scratch;
};

static struct arrays lay_out(const struct sb_distance *distance, int64_t voxels, void *result,
                             struct sb_arena *arena)
{
    struct arrays arrays = {0};
    enum sb_image_axis outer = sb_outer_axis(&distance->stack);
    int64_t bytes = sb_real_bytes(distance->precision), scratch_bytes = 0;
    for (enum sb_image_axis axis = outer; axis < SB_IMAGE_AXES; axis++) {
        /* The result can hold squares that are read before the last pass begins. */
        bool suits_result = axis == outer || (axis == outer + 2 && bytes == sizeof(float));
        arrays.to[axis] = suits_result ? result : sb_take(arena, voxels, bytes);
        struct sb_distance_pass pass = sb_pass_along(distance, axis, voxels);
        scratch_bytes = sb_max(scratch_bytes, sb_distance_scratch_bytes(&pass));
    }
    arrays.scratch = sb_take(arena, scratch_bytes, 1);
    return arrays;
}

static struct sb_scratch scratch_for(void *context, const struct sb_device *device,
                                     struct sb_block_shape block)
{
    (void)device;
    const struct sb_distance *distance = context;
    struct sb_arena arena = {0};
    lay_out(distance, block.frames * item_voxels(&distance->stack), NULL, &arena);
    return (struct sb_scratch){arena.bytes};
}

static void require_backgrounds(const struct sb_distance *distance,
                                const struct sb_block_buffers *buffers)
{
    struct sb_range items = buffers->piece.frames;
    int64_t item_bytes = item_voxels(&distance->stack) * (int64_t)sizeof(float);
    for (int64_t done = 0; done < items.count; done += ITEMS_AT_ONCE) {
        float firsts[ITEMS_AT_ONCE];
        struct sb_copy copy = {
            .to = (char *)firsts,
            .to_pitch = sizeof *firsts,
            .from = (char *)buffers->data[SB_RESULT_OPERAND] + done * item_bytes,
            .from_pitch = item_bytes,
            .width = sizeof *firsts,
            .height = sb_min(ITEMS_AT_ONCE, items.count - done),
        };
        sb_device_transfer(buffers->device, SB_COMPUTE, copy);
        sb_device_host_wait(buffers->device, sb_device_mark(buffers->device, SB_COMPUTE));
        for (int64_t i = 0; i < copy.height; i++)
            sb_require_background(distance, items.first + done + i, firsts[i]);
    }
}

static void transform_block(void *context, const struct sb_block_buffers *buffers)
{
    const struct sb_distance *distance = context;
    int64_t voxels = buffers->elements[SB_SOURCE_OPERAND].count;
    struct arrays arrays = lay_out(distance, voxels, buffers->data[SB_RESULT_OPERAND],
                                   &(struct sb_arena){buffers->scratch});
    for (int axis = SB_X_AXIS; axis >= (int)sb_outer_axis(&distance->stack); axis--) {
        struct sb_distance_pass pass = sb_pass_along(distance, axis, voxels);
        pass.from = pass.is_first ? buffers->data[SB_SOURCE_OPERAND] : arrays.to[axis + 1];
        pass.to = arrays.to[axis];
        sb_run_distance_pass(buffers->device, &pass, arrays.scratch);
    }
    require_backgrounds(distance, buffers);
}

struct sb_stream sb_distance_stream(struct sb_distance *distance)
{
    const struct sb_stack *stack = &distance->stack;
    int64_t voxels = item_voxels(stack);
    return (struct sb_stream){
        .item = stack->dims == 3 ? "volume" : "frame",
        .frames = sb_stack_items(stack),
        .rows = 1,
        .row_work = PASS_NANOSECONDS * stack->dims * (double)voxels,
        .operands[SB_SOURCE_OPERAND] = {sb_element_of(sb_number_of(stack->element)),
                                        .per_frame = voxels, .input = stack->input,
                                        .must_be_finite = true},
        .operands[SB_RESULT_OPERAND] = {SB_FLOAT32, .per_frame = voxels, .is_written = true},
        .scratch = scratch_for,
        .block = transform_block,
        .context = distance,
    };
}

bool sb_should_stream_distance(const struct sb_resources *resources, struct sb_stream *stream)
{
    return stream->frames >= sb_max(2, resources->ranks) &&
           stream->operands[SB_SOURCE_OPERAND].per_frame <= MOST_VOXELS &&
           sb_stream_fits(resources, stream);
}
