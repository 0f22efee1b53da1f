#include <stdlib.h>

#include "src/io/base/selection.h"
#include "tests/fuzz/fuzz.h"

void fuzz(const struct fuzz_input *input)
{
    static const struct sb_shape shape = {4, {7, 1, INT64_C(1) << 40, 30}};
    if (sb_selection_syntax_error(input->text))
        return;
    struct sb_subarray region = sb_select(input->text, &shape, "array").region;
    for (int axis = 0; axis < shape.axes; axis++) {
        int64_t first = region.start[axis];
        int64_t last = first + (region.count[axis] - 1) * region.step[axis];
        if (region.count[axis] < 1 || sb_min(first, last) < 0 ||
            sb_max(first, last) >= shape.length[axis])
            abort();
    }
}
