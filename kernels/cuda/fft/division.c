#include "kernels/cuda/fft/division.h"

#include "kernels/cuda/fft/passes.h"

static bool is_power_of_two(int64_t length)
{
    return (length & (length - 1)) == 0;
}

/* cuFFT is at its best with powers of two. It needs one kernel for such rows up to these lengths,
 * and is a little faster than we are if they are long. */
static bool suits_cufft(struct sb_fft_spec rest)
{
    enum { SHORTEST_ROW = 16, LONGEST_OWN_ROW = 2048, LONGEST_DOUBLE_REAL_ROW = 4096, SMALL = 64 };
    bool is_small = rest.stride == 1;
    for (int axis = 0; axis < rest.dims; axis++)
        is_small &= rest.length[axis] <= SMALL && is_power_of_two(rest.length[axis]);
    if (rest.dims > 1 || rest.stride > 1)
        return is_small;
    int64_t length = rest.length[0];
    if (length < SHORTEST_ROW || rest.count > INT32_MAX)
        return true;
    return length > LONGEST_OWN_ROW && is_power_of_two(length) &&
           (length <= LONGEST_DOUBLE_REAL_ROW || !rest.real || rest.precision == SB_SINGLE);
}

/* The first axis of `rest`, as columns. */
static struct sb_gpu_pass leading_pass(const struct sb_gpu_limits *limits, struct sb_fft_spec rest)
{
    enum { NARROWEST = 4 };
    struct sb_gpu_pass one = {rest, 1};
    if (rest.stride == 1) {
        one.matrices = rest.count;
        one.spec.count = one.spec.stride =
            sb_fft_bytes(&rest) / sb_complex_bytes(rest.precision) / rest.length[0];
        one.spec.dims = 1;
        one.spec.real = one.spec.is_dense = false;
    }
    if (one.spec.count >= NARROWEST && one.spec.count <= INT32_MAX)
        one.tiling = sb_tile_columns(limits, rest.precision, rest.length[0]);
    return one;
}

/* cuFFT takes columns one matrix at a time. So it gets the first axis alone only in a single box of
 * three axes, whose other two are worth our passes. Otherwise it gets the later axes too. */
struct sb_division sb_divide(const struct sb_gpu_limits *limits, const struct sb_fft_spec *spec)
{
    struct sb_division division = {0};
    struct sb_fft_spec rest = *spec;
    while ((rest.dims > 1 || rest.stride > 1) && !suits_cufft(rest)) {
        struct sb_gpu_pass leading = leading_pass(limits, rest);
        bool is_one_matrix = rest.dims == SB_MAX_DIMS && leading.matrices == 1 &&
                             leading.spec.stride > 1 && rest.length[0] > 1;
        if (!sb_is_own(&leading) && !is_one_matrix)
            break;
        division.passes[division.count++] = leading;
        if (rest.stride > 1)
            return division;
        rest = sb_later_axes(rest);
    }
    struct sb_gpu_pass *last = &division.passes[division.count++];
    *last = (struct sb_gpu_pass){rest, rest.stride > 1 ? 1 : rest.count / spec->count};
    if (rest.dims == 1 && rest.stride == 1 && !suits_cufft(rest))
        last->tiling = sb_tile_rows(limits, rest.precision, sb_line_length(&rest));
    return division;
}

int64_t sb_division_work_bytes(const struct sb_device *device, const struct sb_division *division,
                               int64_t (*cufft_bytes)(const struct sb_device *device,
                                                      const struct sb_fft_spec *spec))
{
    int64_t most = 0;
    for (int i = 0; i < division->count; i++) {
        if (!sb_is_own(&division->passes[i]))
            most = sb_max(most, cufft_bytes(device, &division->passes[i].spec));
    }
    return most;
}
