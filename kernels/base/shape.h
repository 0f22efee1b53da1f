/* Shapes of arrays in C order. */
#ifndef SB_SHAPE_H
#define SB_SHAPE_H

#include "kernels/base/types.h"

enum { SB_MAX_AXES = 32 };

/* With this many elements at most, no size in bytes can overflow. */
#define SB_MAX_ELEMENTS (INT64_C(1) << 48)

struct sb_shape {
    int axes;
    int64_t length[SB_MAX_AXES];
};

/* A rectangular part of an array: on each axis, `count` indices from `start`, `step` apart. */
struct sb_subarray {
    int axes;
    int64_t start[SB_MAX_AXES], step[SB_MAX_AXES], count[SB_MAX_AXES];
};

/* The product of `count` lengths, or SB_MAX_ELEMENTS + 1 if it is larger than the limit. */
int64_t sb_product(const int64_t *lengths, int count);

static inline int64_t sb_shape_size(const struct sb_shape *shape)
{
    return sb_product(shape->length, shape->axes);
}

static inline int64_t sb_subarray_size(const struct sb_subarray *subarray)
{
    return sb_product(subarray->count, subarray->axes);
}

/* The largest subarray that is a run of consecutive elements, starts at flat index `run.first` and
 * stays inside `run`. Any run is covered by at most 2 * axes - 1 of these. */
struct sb_subarray sb_leading_subarray(const struct sb_shape *shape, struct sb_range run);

/* Steps `index` to the next position in C order. False once it has wrapped round to zeros. */
bool sb_next_index(int64_t *index, const int64_t *lengths, int axes);

#endif
