#include "src/run/finite.h"

#include <math.h>
#include <stdlib.h>

#include "src/base/allocation.h"
#include "src/base/second_queues.h"
#include "src/base/world.h"
#include "src/io/input_read.h"

void sb_read_finite(struct sb_report *report, struct sb_input *input, struct sb_block block,
                    int64_t read_ahead_limit, struct sb_number number, double share)
{
    sb_input_read(input, block.elements, read_ahead_limit, sb_element_of(number), block.data);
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

static SB_NORETURN void refuse_overflow(const struct sb_report *report, struct sb_number number)
{
    bool can_widen = number.precision == SB_SINGLE && report->offers_double;
    sb_refuse("%s: the values are so large that the transform overflows; %s", report->origin,
              can_widen ? "use --precision double" : "scale them down");
}

void sb_require_no_overflow(const struct sb_report *report, struct sb_number number,
                            const void *data, int64_t count)
{
    if (sb_find_not_finite(number, data, count) >= 0)
        refuse_overflow(report, number);
}

void sb_require_no_overflow_on_gpu(const struct sb_report *report, struct sb_number number,
                                   const void *data, int64_t count)
{
    if (!isfinite(sb_largest_on_gpu(number, data, count)))
        refuse_overflow(report, number);
}

/* The host reads the elements again only to find the one for the message. */
double sb_require_finite_on_gpu(struct sb_input *input, const struct sb_subarray *region,
                                struct sb_range elements, struct sb_number number, const void *data)
{
    double largest = sb_largest_on_gpu(number, data, elements.count);
    if (isfinite(largest))
        return largest;
    double some[SB_KIB][2];
    int64_t end = elements.first + elements.count;
    for (int64_t first = elements.first; first < end; first += SB_LENGTH(some)) {
        struct sb_range part = {first, sb_min(SB_LENGTH(some), end - first)};
        sb_input_read_region(input, region, part, end, sb_element_of(number), some);
        sb_input_require_finite_region(input, region, part, number, some);
    }
    return largest;
}
