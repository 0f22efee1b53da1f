#include "kernels/base/copy.h"

struct sb_strided_copy sb_simplify_copy(struct sb_strided_copy copy)
{
    struct sb_strided_copy simple = {
        {copy.to.data}, {copy.from.data}, .count = {1, 1, 1, 1}, .width = copy.width};
    int outer = SB_COPY_AXES; /* The outermost axis that is in use. */
    for (int axis = SB_COPY_AXES - 1; axis >= 0; axis--) {
        int64_t count = copy.count[axis], to = copy.to.step[axis], from = copy.from.step[axis];
        if (count == 1)
            continue;
        if (outer == SB_COPY_AXES && to == simple.width && from == simple.width) {
            simple.width *= count;
        } else if (outer < SB_COPY_AXES && to == simple.to.step[outer] * simple.count[outer] &&
                   from == simple.from.step[outer] * simple.count[outer]) {
            simple.count[outer] *= count;
        } else {
            simple.count[--outer] = count;
            simple.to.step[outer] = to;
            simple.from.step[outer] = from;
        }
    }
    return simple;
}

struct sb_copy sb_copy_sheet(const struct sb_strided_copy *copy, int64_t index)
{
    enum { LAST = SB_COPY_AXES - 1 };
    struct sb_copy sheet = {copy->to.data,         copy->to.step[LAST], copy->from.data,
                            copy->from.step[LAST], copy->width,         copy->count[LAST]};
    for (int axis = LAST - 1; axis >= 0; index /= copy->count[axis--]) {
        sheet.to += index % copy->count[axis] * copy->to.step[axis];
        sheet.from += index % copy->count[axis] * copy->from.step[axis];
    }
    return sheet;
}
