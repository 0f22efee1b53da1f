#include "src/methods/stacks/stack.h"

#include <stdlib.h>

#include "src/base/error.h"

struct sb_stack sb_stack_of(const struct sb_shape *shape, enum sb_element element, const char *name)
{
    if (shape->axes < 2)
        sb_refuse("%s: is %s, and an image has two axes", name, sb_shape_text(shape).text);
    const int64_t *sides = shape->length + shape->axes - 2;
    if (sb_max(sides[0], sides[1]) > SB_LONGEST_SIDE)
        sb_refuse("%s: is %s, and the limit for a side of an image is 2^29", name,
                  sb_shape_text(shape).text);
    return (struct sb_stack){NULL,     *shape,  element, sb_product(shape->length, shape->axes - 2),
                             sides[0], sides[1]};
}

struct sb_stack sb_open_stack(struct sb_job *job)
{
    struct sb_input *input = sb_open_input(job, 0);
    sb_require_real(job, input);
    struct sb_stack stack =
        sb_stack_of(sb_input_shape(input), sb_input_element(input), sb_input_name(input));
    stack.input = input;
    return stack;
}

void sb_record_image_shape(struct sb_job *job, int64_t rows, int64_t columns)
{
    sb_output_set_numbers(job->output, "/", "image_shape", SB_INT64, (int64_t[]){rows, columns}, 2);
}

void sb_require_image_shape(const struct sb_input *input, const char *option,
                            const struct sb_stack *stack, const char *cure)
{
    char *stored = sb_input_attribute(input, "image_shape"), *end = stored;
    if (!stored)
        return;
    struct sb_shape shape = {2, {strtoll(stored, &end, 10)}};
    shape.length[1] = strtoll(end + (*end == ','), NULL, 10);
    free(stored);
    if (shape.length[0] != stack->rows || shape.length[1] != stack->columns)
        sb_refuse("%s: %s was made for frames of %s, and %s is %s%s", option, sb_input_name(input),
                  sb_shape_text(&shape).text, sb_input_name(stack->input),
                  sb_shape_text(&stack->shape).text, cure);
}

struct sb_range sb_stack_elements(const struct sb_stack *stack, struct sb_piece piece, int64_t top,
                                  int64_t bottom)
{
    int64_t first = piece.frames.first * stack->rows, count = piece.frames.count * stack->rows;
    if (piece.frames.count == 1) {
        top = sb_clamp(top, 0, stack->rows - 1);
        first += top;
        count = sb_clamp(bottom, 0, stack->rows - 1) + 1 - top;
    }
    return (struct sb_range){first * stack->columns, count * stack->columns};
}

struct sb_stream sb_filter_stream(const struct sb_stack *stack, enum sb_element source,
                                  enum sb_element result, int64_t extra_rows)
{
    struct sb_stream stream = {
        .item = "frame", .frames = stack->frames, .row = "row", .rows = stack->rows};
    stream.lanes[SB_SOURCE_LANE] = (struct sb_lane){
        source,
        .per_row = stack->columns,
        .overlap = sb_min(extra_rows, stack->rows - 1) * stack->columns,
        .input = stack->input,
    };
    stream.lanes[SB_RESULT_LANE] =
        (struct sb_lane){result, .per_row = stack->columns, .is_written = true};
    return stream;
}

struct sb_frames sb_frames_of(const struct sb_stack *stack, const struct sb_block_buffers *buffers)
{
    struct sb_range source = buffers->elements[SB_SOURCE_LANE];
    return (struct sb_frames){
        .source = buffers->data[SB_SOURCE_LANE],
        .result = buffers->data[SB_RESULT_LANE],
        .count = buffers->piece.frames.count,
        .columns = (int)stack->columns,
        .source_rows = (int)(source.count / stack->columns / buffers->piece.frames.count),
        .result_rows = (int)buffers->piece.rows.count,
        .top = (int)(buffers->piece.rows.first - source.first / stack->columns % stack->rows),
    };
}

void sb_write_filtered(struct sb_job *job, const struct sb_stack *stack, struct sb_stream *stream,
                       const char *dataset)
{
    sb_plan_stream(job, stream);
    struct sb_dataset result = {dataset, stack->shape, stream->lanes[SB_RESULT_LANE].element};
    if (!sb_begin_output(job, &result, 1))
        return;
    sb_copy_attribute(job, stack->input, dataset, "units");
    sb_run_stream(job, stream);
}
