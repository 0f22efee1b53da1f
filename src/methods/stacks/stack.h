/* An input as frames of rows and columns, which may be the slices of volumes. */
#ifndef SB_STACK_H
#define SB_STACK_H

#include "kernels/stacks/frames.h"
#include "kernels/stacks/volumes.h"
#include "src/io/input.h"
#include "src/run/stream/stream.h"

struct sb_stack {
    struct sb_input *input; /* NULL in a benchmark. */
    struct sb_shape shape;
    enum sb_element element;
    int64_t frames, rows, columns; /* All axes before the last two count as frames. */
    int dims;      /* With 3 the stack is a batch of volumes, and with 2 of unrelated frames. */
    int64_t depth; /* The number of consecutive frames in one volume. It is 1 if `dims` is 2. */
};

/* How many volumes, or how many unrelated frames, the stack has. */
static inline int64_t sb_stack_items(const struct sb_stack *stack)
{
    return stack->frames / stack->depth;
}

/* The length of one frame or volume along an axis. */
static inline int64_t sb_image_length(const struct sb_stack *stack, enum sb_image_axis axis)
{
    return (int64_t[]){stack->depth, stack->rows, stack->columns}[axis];
}

/* Describes an array as a stack of frames. Refuses a shape that has no images, and calls the array
 * `name` in the message. */
struct sb_stack sb_stack_of(const struct sb_shape *shape, enum sb_element element,
                            const char *name);

/* As sb_stack_of(), but with `dims` of 3 the stack consists of volumes. Any other value stands for
 * 2. */
struct sb_stack sb_stack_in(int64_t dims, const struct sb_shape *shape, enum sb_element element,
                            const char *name);

/* The elements of a piece's frames, or of the rows from `top` to `bottom` of its only one. Rows
 * beyond an edge stand for the edge. */
struct sb_range sb_stack_elements(const struct sb_stack *stack, struct sb_stream_piece piece,
                                  int64_t top, int64_t bottom);

/* A stream that makes an image from each frame, and cuts frames into bands if need be. */
enum { SB_SOURCE_OPERAND, SB_RESULT_OPERAND };
struct sb_stream sb_filter_stream(const struct sb_stack *stack, enum sb_element source,
                                  enum sb_element result, int64_t extra_rows);

/* Describes a block of sb_filter_stream() as its kernel takes it. */
struct sb_frames sb_frames_of(const struct sb_stack *stack, const struct sb_block_buffers *buffers);

#endif
