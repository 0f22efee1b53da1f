#include "kernels/switching/steps.h"

/* With the default windows, their frames then stay in the first-level cache. */
enum { SB_LANES = 512 };

#include "kernels/switching/points.h"

void sb_forget_steps(const struct sb_device *device, struct sb_best_step *best, int64_t pixels)
{
    forget_steps(device, (struct forget_steps){best}, pixels);
}

SB_WIDE_LOOP static void scan_lanes(const struct sb_step_search search, int64_t first)
{
    scan_pixels(&search, first, (int)sb_min(SB_LANES, search.pixels - first));
}

void sb_search_steps(const struct sb_device *device, const struct sb_step_search *search)
{
    if (device->kind == SB_GPU) {
        SB_RUN_ON_GPU(sb_cuda_search_steps(device, search));
        return;
    }
#pragma omp parallel for
    for (int64_t first = 0; first < search->pixels; first += SB_LANES)
        scan_lanes(*search, first);
}
