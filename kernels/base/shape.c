#include "kernels/base/shape.h"

int64_t sb_product(const int64_t *lengths, int count)
{
    int64_t product = 1;
    for (int i = 0; i < count; i++) {
        if (__builtin_mul_overflow(product, lengths[i], &product) || product > SB_MAX_ELEMENTS)
            product = SB_MAX_ELEMENTS + 1;
    }
    return product;
}

struct sb_subarray sb_leading_subarray(const struct sb_shape *shape, struct sb_range run)
{
    struct sb_subarray subarray = {.axes = shape->axes};
    int64_t position = run.first, room = run.count;
    for (int axis = shape->axes - 1; axis >= 0; axis--) {
        int64_t length = shape->length[axis];
        subarray.start[axis] = position % length;
        subarray.step[axis] = 1;
        subarray.count[axis] = sb_min(room, length - subarray.start[axis]);
        /* Only a whole axis lets the run go on along the one before it. */
        room = subarray.count[axis] == length ? room / length : 1;
        position /= length;
    }
    return subarray;
}

bool sb_next_index(int64_t *index, const int64_t *lengths, int axes)
{
    for (int axis = axes - 1; axis >= 0; axis--) {
        if (++index[axis] < lengths[axis])
            return true;
        index[axis] = 0;
    }
    return false;
}
