#include "src/run/finite.h"

#include <stdlib.h>

#include "src/base/world.h"

void sb_read_finite(struct sb_report *report, struct sb_input *input, struct sb_block block,
                    int64_t horizon, struct sb_number number, double share)
{
    sb_input_read(input, block.elements, horizon, sb_element_of(number), block.data);
    sb_input_require_finite(input, block.elements, number, block.data);
    /* All ranks move at about the same pace, so rank 0's blocks stand for everybody's. */
    int64_t bytes = block.elements.count * sb_elements[sb_input_element(input)].bytes;
    sb_progress_add(&report->progress, (double)bytes / share, sb_now());
}

void *sb_read_whole(struct sb_owner *owner, struct sb_report *report, struct sb_input *input,
                    struct sb_number number)
{
    int64_t size = sb_shape_size(sb_input_shape(input));
    struct sb_block all = {sb_allocate(size * sb_number_bytes(number)), {0, size}};
    sb_own(owner, all.data, free);
    sb_read_finite(report, input, all, size, number, 1);
    sb_agree();
    return all.data;
}

void sb_require_no_overflow(const struct sb_report *report, struct sb_number number,
                            const void *data, int64_t count)
{
    if (sb_find_not_finite(number, data, count) < 0)
        return;
    bool can_widen = number.precision == SB_SINGLE && report->offers_double;
    sb_refuse("%s: the values are so large that the transform overflows; %s", report->origin,
              can_widen ? "use --precision double" : "scale them down");
}
