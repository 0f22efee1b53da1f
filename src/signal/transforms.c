#include "src/signal/transforms.h"

#include <math.h>
#include <stdlib.h>

#include "kernels/base/error.h"

static bool is_folded(const struct sb_transforms *transforms)
{
    return transforms->length > 0 && transforms->length % 2 == 0;
}

void sb_fit_transforms(struct sb_transforms *transforms, const struct sb_device *device,
                       int64_t limit, int64_t total)
{
    if (transforms->length == 0)
        return;
    int64_t length = transforms->length / (is_folded(transforms) ? 2 : 1);
    transforms->layout = (struct sb_pass_layout){
        .fft = {SB_SINGLE, .real = !is_folded(transforms), .dims = 1, .length = {length},
                .stride = 1, .workload = (double)length * (double)total},
        .per_plane = 1,
    };
    struct sb_pass_demand demand = {
        .device = device,
        .forward = transforms->direction == SB_FORWARD,
        .inverse = transforms->direction == SB_INVERSE,
        .planes = {transforms->count},
        .bytes = limit,
    };
    sb_pass_fit(&transforms->layout, &demand);
}

int64_t sb_twiddle_bytes(const struct sb_transforms *transforms)
{
    int64_t count = is_folded(transforms) ? transforms->length / 2 + 1 : 0;
    return sb_aligned(count * (int64_t)sizeof(struct sb_complex));
}

void sb_start_transforms(struct sb_transforms *transforms, const struct sb_device *device,
                         void *table)
{
    if (!is_folded(transforms))
        return;
    struct sb_complex *twiddles = sb_allocate(sb_twiddle_bytes(transforms));
#pragma omp parallel for
    for (int64_t k = 0; k <= transforms->length / 2; k++) {
        double angle = -2 * M_PI * (double)k / (double)transforms->length;
        twiddles[k] = (struct sb_complex){(float)cos(angle), (float)sin(angle)};
    }
    sb_copy_now(device, table, twiddles, sb_twiddle_bytes(transforms));
    transforms->twiddles = table;
    free(twiddles);
}

void sb_end_transforms(struct sb_transforms *transforms)
{
    if (transforms->pass)
        sb_pass_destroy(transforms->pass);
}

void sb_run_transforms(struct sb_transforms *transforms, const struct sb_device *device, void *work,
                       float *data)
{
    if (!transforms->pass)
        transforms->pass =
            sb_pass_create(device, &transforms->layout, &(struct sb_pass_memory){work});
    sb_pass_run(transforms->pass, transforms->direction, (char *)data, transforms->count);
}

struct sb_spectra sb_spectra_in(const struct sb_transforms *transforms, float *data)
{
    return (struct sb_spectra){(struct sb_complex *)data, sb_signal_pitch(transforms->length) / 2,
                               (int)transforms->length, transforms->twiddles};
}
