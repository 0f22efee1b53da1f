/* The work on one line of a distance pass (see distance.h), for both devices. A place is an index
 * along the line.
 *
 * Most distances are short, so a later pass first looks for each voxel's minimum among its near
 * neighbours. If that does not settle every voxel of a line, the line is called far. A far line is
 * done again with the lower envelope of its parabolas (Felzenszwalb and Huttenlocher, 2012). That
 * method takes a time in proportion to the line's length, however large the distances are.
 *
 * Callers pass each `is_double` as a constant, so that the compiler drops the code for the other
 * type. */
#ifndef SB_DISTANCE_LINES_H
#define SB_DISTANCE_LINES_H

#include <math.h>

#include "kernels/base/arena.h"
#include "kernels/distance/distance.h"

/* Returns a product that is rounded by itself and never fused with a sum, so that both devices get
 * the same bits. */
SB_POINT double sb_rounded_product(double a, double b)
{
#ifdef __CUDA_ARCH__
    return __dmul_rn(a, b);
#else
    return a * b;
#endif
}

SB_POINT double sb_square_of_steps(double weight, int steps)
{
    return sb_rounded_product(weight, sb_rounded_product(steps, steps));
}

SB_POINT double sb_load_real(const void *array, int64_t index, bool is_double)
{
    return is_double ? ((const double *)array)[index] : ((const float *)array)[index];
}

SB_POINT void sb_store_real(void *array, int64_t index, double value, bool is_double)
{
    if (is_double)
        ((double *)array)[index] = value;
    else
        ((float *)array)[index] = (float)value;
}

/* The first pass */

SB_POINT bool sb_is_background_at(const struct sb_distance_pass *pass, int64_t index)
{
    return pass->image_precision == SB_DOUBLE
               ? !sb_is_foreground_double(pass->foreground, ((const double *)pass->from)[index])
               : !sb_is_foreground_single(pass->foreground, ((const float *)pass->from)[index]);
}

/* These two places stand in for a missing background voxel, before a voxel and after it. They are
 * so far outside the row that the square becomes infinite. */
SB_POINT int sb_none_before(int length)
{
    return -length;
}

SB_POINT int sb_none_after(int length)
{
    return 2 * length;
}

SB_POINT double sb_square_in_row(const struct sb_distance_pass *pass, int back, int ahead)
{
    int steps = back < ahead ? back : ahead;
    return steps < pass->length ? sb_square_of_steps(pass->weight, steps) : (double)INFINITY;
}

SB_POINT void sb_sweep_row(const struct sb_distance_pass *pass, int64_t row, bool is_double)
{
    int64_t first = row * pass->length;
    int before = sb_none_before(pass->length);
    for (int x = 0; x < pass->length; x++) {
        int end = x;
        while (end < pass->length && !sb_is_background_at(pass, first + end))
            end++;
        int after = end < pass->length ? end : sb_none_after(pass->length);
        for (; x < end; x++)
            sb_store_real(pass->to, first + x, sb_square_in_row(pass, x - before, after - x),
                          is_double);
        if (end < pass->length)
            sb_store_real(pass->to, first + end, 0, is_double);
        before = end;
    }
}

/* The later passes */

/* Where a line starts in the two arrays, and how many bytes one step along it takes in each. */
struct sb_line {
    const char *from;
    char *to;
    int64_t from_step, to_step;
};

SB_POINT struct sb_line sb_line_of(const struct sb_distance_pass *pass, int64_t index,
                                   bool is_double)
{
    int64_t start = index / pass->inner * pass->length * pass->inner + index % pass->inner;
    int64_t from_bytes = is_double ? 8 : 4, to_bytes = is_double && !pass->is_last ? 8 : 4;
    struct sb_line line = {(const char *)pass->from + start * from_bytes,
                           (char *)pass->to + start * to_bytes, pass->inner * from_bytes,
                           pass->inner * to_bytes};
    return line;
}

/* The place is cast because a GPU multiplies an unsigned number in fewer instructions. */
SB_POINT const void *sb_square_at(const struct sb_line *line, int place)
{
    return line->from + (unsigned)place * line->from_step;
}

SB_POINT void *sb_result_at(const struct sb_line *line, int place)
{
    return line->to + (unsigned)place * line->to_step;
}

/* Returns `scale` times the root of the square. The cheaper root of a float is used where it gives
 * the same bits as that of a double. Zero is tested first, because it is the most common square and
 * a GPU takes a slow path for its root. */
SB_POINT float sb_distance_from(double square, double scale)
{
    if (square == 0)
        return 0;
    float single = (float)square;
    return scale == 1 && single == square ? sqrtf(single) : (float)(scale * sqrt(square));
}

SB_POINT void sb_store_result(const struct sb_distance_pass *pass, void *to, int64_t index,
                              double square, bool is_double)
{
    if (pass->is_last)
        ((float *)to)[index] = sb_distance_from(square, pass->scale);
    else
        sb_store_real(to, index, square, is_double);
}

/* Returns whether the lines are long enough to be far. On a shorter line, all voxels are near
 * neighbours. */
SB_POINT bool sb_may_be_far(const struct sb_distance_pass *pass)
{
    return pass->length > SB_NEAR_STEPS + 1;
}

/* The envelope needs a stack of rising places, which is stored with one bit for each place. A group
 * holds the bits of 32 consecutive places, from `first` on. Empty groups are not stored. */
struct sb_group_of_places {
    int32_t first;
    uint32_t bits;
};

enum { SB_GROUP_PLACES = 32 };

/* The top group stays in registers. The groups below it lie `step` apart, so that neighbouring
 * lines use neighbouring memory. */
struct sb_place_stack {
    struct sb_group_of_places top, *below;
    int64_t step;
    int depth;
};

SB_POINT int64_t sb_groups_below_top(int length)
{
    return (length - 1) / SB_GROUP_PLACES;
}

SB_POINT void sb_push_place(struct sb_place_stack *stack, int place)
{
    int first = place & -SB_GROUP_PLACES;
    if (first != stack->top.first) {
        if (stack->top.bits)
            stack->below[stack->depth++ * stack->step] = stack->top;
        stack->top.first = first;
        stack->top.bits = 0;
    }
    stack->top.bits |= 1U << (place - first);
}

/* Removes the top place and returns it, or returns -1 if the stack is empty. */
SB_POINT int sb_pop_place(struct sb_place_stack *stack)
{
    if (!stack->top.bits) {
        if (stack->depth == 0)
            return -1;
        stack->top = stack->below[--stack->depth * stack->step];
    }
#ifdef __CUDA_ARCH__
    int bit = SB_GROUP_PLACES - 1 - __clz((int)stack->top.bits);
#else
    int bit = SB_GROUP_PLACES - 1 - __builtin_clz(stack->top.bits);
#endif
    stack->top.bits ^= 1U << bit;
    return stack->top.first + bit;
}

/* The parabola square + weight (i - place)^2. A place of -1 stands for none. */
struct sb_parabola {
    int place;
    double square;
};

/* The lower envelope is the set of parabolas that are lowest somewhere, in the order of their
 * places. The last two are kept whole. Only the places of the earlier ones are kept, since their
 * squares can be read again. */
struct sb_envelope {
    struct sb_line line;
    struct sb_parabola last, previous;
    struct sb_place_stack earlier;
};

/* Returns the empty envelope of line `index`. `groups` has room for sb_groups_below_top() groups
 * for each line of the pass. */
SB_POINT struct sb_envelope sb_begin_envelope(const struct sb_distance_pass *pass, int64_t index,
                                              struct sb_group_of_places *groups, bool is_double)
{
    struct sb_envelope envelope = {sb_line_of(pass, index, is_double),
                                   {-1, (double)INFINITY},
                                   {-1, (double)INFINITY},
                                   {{0, 0}, groups + index, pass->outer * pass->inner, 0}};
    return envelope;
}

SB_POINT void sb_drop_last(struct sb_envelope *envelope, bool is_double)
{
    envelope->last = envelope->previous;
    int place = envelope->previous.place = sb_pop_place(&envelope->earlier);
    if (place >= 0)
        envelope->previous.square =
            sb_load_real(sb_square_at(&envelope->line, place), 0, is_double);
}

/* Returns whether b is nowhere lower than both a and c. The test has no division, and uses only
 * differences of places. So it is as exact at the end of a long line as at its start. */
SB_POINT bool sb_is_hidden(struct sb_parabola a, struct sb_parabola b, struct sb_parabola c,
                           double weight)
{
    double left = b.place - a.place, right = c.place - b.place;
    return sb_rounded_product(b.square - a.square, right) -
               sb_rounded_product(c.square - b.square, left) >=
           sb_rounded_product(sb_rounded_product(weight, left + right),
                              sb_rounded_product(left, right));
}

/* Adds a parabola to the envelope. Call it for the places in rising order. */
SB_POINT void sb_add_parabola(const struct sb_distance_pass *pass, struct sb_envelope *envelope,
                              int place, double square, bool is_double)
{
    if (square == (double)INFINITY)
        return;
    struct sb_parabola added = {place, square};
    while (envelope->previous.place >= 0 &&
           sb_is_hidden(envelope->previous, envelope->last, added, pass->weight))
        sb_drop_last(envelope, is_double);
    if (envelope->previous.place >= 0)
        sb_push_place(&envelope->earlier, envelope->previous.place);
    envelope->previous = envelope->last;
    envelope->last = added;
}

SB_POINT double sb_height_at(struct sb_parabola parabola, double weight, int place)
{
    return parabola.square + sb_square_of_steps(weight, place - parabola.place);
}

/* Stores the envelope's height at a place. Call it once all parabolas have been added, for the
 * places in falling order. */
SB_POINT void sb_store_lowest(const struct sb_distance_pass *pass, struct sb_envelope *envelope,
                              int place, bool is_double)
{
    double lowest = sb_height_at(envelope->last, pass->weight, place);
    while (envelope->previous.place >= 0) {
        double other = sb_height_at(envelope->previous, pass->weight, place);
        if (other > lowest)
            break;
        lowest = other;
        sb_drop_last(envelope, is_double);
    }
    sb_store_result(pass, sb_result_at(&envelope->line, place), 0, lowest, is_double);
}

/* The scratch memory of a later pass. Only a GPU uses `is_far`. */
struct sb_line_scratch {
    struct sb_group_of_places *groups;
    bool *is_far;
};

static inline struct sb_line_scratch sb_take_line_scratch(struct sb_arena *arena,
                                                          const struct sb_distance_pass *pass)
{
    int64_t lines = !pass->is_first && sb_may_be_far(pass) ? pass->outer * pass->inner : 0;
    struct sb_line_scratch scratch;
    scratch.groups = (struct sb_group_of_places *)sb_take(
        arena, lines * sb_groups_below_top(pass->length), sizeof *scratch.groups);
    scratch.is_far = (bool *)sb_take(arena, lines, sizeof *scratch.is_far);
    return scratch;
}

#endif
