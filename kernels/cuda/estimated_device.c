#include "kernels/cuda/estimated_device.h"

#include "kernels/cuda/fft/division.h"

/* The estimates are for an H100. */
static const struct sb_gpu_limits limits = {227 << 10, 16};

/* Up to this length, cuFFT does a smooth transform in shared memory. */
enum { LONGEST_IN_ONE_KERNEL = 4096 };

/* The work area as a multiple of the data. Beyond radix 127 cuFFT uses Bluestein's algorithm, for
 * which its manual gives 8 as the worst case. */
static int64_t work_ratio(int64_t length)
{
    if (sb_has_no_factor_above(length, 7))
        return length > LONGEST_IN_ONE_KERNEL;
    return sb_has_no_factor_above(length, 127) ? 2 : 8;
}

static int64_t estimate_for_cufft(const struct sb_device *device, const struct sb_fft_spec *spec)
{
    (void)device;
    int64_t bytes = spec->count * sb_fft_bytes(spec);
    int64_t ratio = spec->real && bytes > 16 * SB_GIB;
    for (int axis = 0; axis < spec->dims; axis++)
        ratio = sb_max(ratio, work_ratio(spec->length[axis]));
    return ratio * bytes;
}

static int64_t estimate_work_bytes(const struct sb_device *device, const struct sb_fft_spec *spec)
{
    struct sb_division division = sb_divide(&limits, spec);
    return sb_division_work_bytes(device, &division, estimate_for_cufft);
}

static const struct sb_device_ops ops = {.fft_work_bytes = estimate_work_bytes};

const struct sb_device sb_estimated_device = {
    .ops = &ops,
    .kind = SB_GPU,
    .name = "none on this node",
    .is_estimated = true,
};
