#include "src/methods/stacks/stack.h"

#include <stdlib.h>

#include "src/base/error.h"

struct sb_stack sb_stack_in(int64_t dims, const struct sb_shape *shape, enum sb_element element,
                            const char *name)
{
    bool is_volume = dims == 3;
    if (is_volume && shape->axes < 3)
        sb_refuse("%s: is %s, and a volume has three axes", name, sb_shape_text(shape).text);
    if (shape->axes < 2)
        sb_refuse("%s: is %s, and an image has two axes", name, sb_shape_text(shape).text);
    const int64_t *sides = shape->length + shape->axes - 2;
    int64_t depth = is_volume ? sides[-1] : 1;
    if (sb_max(depth, sb_max(sides[0], sides[1])) > SB_LONGEST_SIDE)
        sb_refuse("%s: is %s, and the limit for a side of an image is 2^29", name,
                  sb_shape_text(shape).text);
    return (struct sb_stack){
        .shape = *shape,
        .element = element,
        .frames = sb_product(shape->length, shape->axes - 2),
        .rows = sides[0],
        .columns = sides[1],
        .dims = is_volume ? 3 : 2,
        .depth = depth,
    };
}

struct sb_stack sb_stack_of(const struct sb_shape *shape, enum sb_element element, const char *name)
{
    return sb_stack_in(2, shape, element, name);
}

struct sb_range sb_stack_elements(const struct sb_stack *stack, struct sb_stream_piece piece,
                                  int64_t top, int64_t bottom)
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
    stream.operands[SB_SOURCE_OPERAND] = (struct sb_operand){
        source,
        .per_row = stack->columns,
        .overlap = sb_min(extra_rows, stack->rows - 1) * stack->columns,
        .input = stack->input,
    };
    stream.operands[SB_RESULT_OPERAND] =
        (struct sb_operand){result, .per_row = stack->columns, .is_written = true};
    return stream;
}

struct sb_frames sb_frames_of(const struct sb_stack *stack, const struct sb_block_buffers *buffers)
{
    struct sb_range source = buffers->elements[SB_SOURCE_OPERAND];
    return (struct sb_frames){
        .source = buffers->data[SB_SOURCE_OPERAND],
        .result = buffers->data[SB_RESULT_OPERAND],
        .count = buffers->piece.frames.count,
        .columns = (int)stack->columns,
        .source_rows = (int)(source.count / stack->columns / buffers->piece.frames.count),
        .result_rows = (int)buffers->piece.rows.count,
        .top = (int)(buffers->piece.rows.first - source.first / stack->columns % stack->rows),
    };
}
