#include "kernels/spectral/spectral.h"

#include <math.h>

#include "kernels/base/local_fft.h"

#define SB_POINTS "kernels/spectral/points.h"
#include "kernels/pointwise/both_precisions.h"

void sb_scale(const struct sb_device *device, enum sb_precision precision, void *reals,
              int64_t count, double factor)
{
    struct scale arguments = {reals, factor};
    (precision == SB_SINGLE ? scale_single : scale_double)(device, arguments, count);
}

double sb_find_largest(const struct sb_device *device, enum sb_precision precision,
                       const void *reals, int64_t count, void *scratch)
{
    if (count == 0)
        return 0;
    struct find_largest wide = {reals, scratch, count, sb_min(count, SB_WIDE_LANES)};
    struct find_largest narrow = {scratch, (double *)scratch + SB_WIDE_LANES, wide.lanes,
                                  sb_min(count, SB_NARROW_LANES)};
    bool is_single = precision == SB_SINGLE;
    (is_single ? find_largest_single : find_largest_double)(device, wide, wide.lanes);
    (is_single ? find_largest_single : find_largest_double)(device, narrow, narrow.lanes);
    union {
        float floats[SB_NARROW_LANES];
        double doubles[SB_NARROW_LANES];
    } found;
    sb_copy_now(device, &found, narrow.largest, narrow.lanes * sb_real_bytes(precision));
    double largest = 0;
    for (int64_t i = 0; i < narrow.lanes; i++)
        largest = fmax(largest, is_single ? found.floats[i] : found.doubles[i]);
    return largest;
}

/* The modes whose last index is 0 or Nyquist must be Hermitian, or cuFFT's result depends on the
 * size. */
static void keep_hermitian_part(const struct sb_device *device, const struct sb_fft_spec *spec,
                                void *modes)
{
    struct make_hermitian arguments = {
        .modes = modes,
        .planes = spec->dims == 3 ? spec->length[0] : 1,
        .rows = spec->dims >= 2 ? spec->length[spec->dims - 2] : 1,
        .row = sb_fft_row(spec),
        .edges = spec->length[spec->dims - 1] % 2 == 0 ? 2 : 1,
    };
    int64_t count = spec->count * arguments.planes * arguments.rows * arguments.edges;
    (spec->precision == SB_SINGLE ? make_hermitian_single
                                  : make_hermitian_double)(device, arguments, count);
}

void sb_transform_fully(const struct sb_device *device, struct sb_local_fft *fft,
                        struct sb_fft_spec spec, struct sb_fft_call call)
{
    if (spec.stride > 1 || sb_local_fft_does_all(device, fft)) {
        sb_local_fft_run(device, fft, call);
        return;
    }
    if (call.leaves_first_axis)
        spec = sb_later_axes(spec);
    int64_t bytes = (spec.direction == SB_FORWARD ? sb_fft_bytes : sb_fft_field_bytes)(&spec);
    for (int64_t i = 0; i < call.repeats.count; i++) {
        struct sb_fft_call one = sb_some_repeats(call, i, 1);
        if (spec.real && spec.direction == SB_INVERSE)
            keep_hermitian_part(device, &spec, one.in);
        sb_local_fft_run(device, fft, one);
        if (call.scale != 1)
            sb_scale(device, spec.precision, one.out,
                     spec.count * bytes / sb_real_bytes(spec.precision), call.scale);
    }
}
