/* A warp fits a subset. Its threads share the pixels, and each then solves the same system. */
#include "kernels/pointwise/launch.h"

extern "C" {
#include "kernels/dic/subsets.h"
}
#include "kernels/dic/subset_points.h"

enum { WARP = 32, THREADS = 128 };

SB_DEVICE_POINT void sum_subset(const sb_level *level, const square *square, const sb_subset *fit,
                                float *gram)
{
    int side = 2 * square->reach + 1, lane = threadIdx.x % WARP;
    int right = WARP % side, down = WARP / side;
#pragma unroll
    for (int i = 0; i < AFFINE_GRAM; i++)
        gram[i] = 0;
    for (int x = lane % side, y = lane / side; y < side;) {
        float columns[AFFINE_COLUMNS];
        fill_subset_columns(level, square, fit, x - square->reach, y - square->reach, columns, 1);
#pragma unroll
        for (int i = 0; i < AFFINE_COLUMNS; i++) {
#pragma unroll
            for (int j = 0; j <= i; j++)
                gram[sb_gram_index(i, j)] += columns[i] * columns[j];
        }
        bool wraps = x + right >= side;
        x += right - (wraps ? side : 0);
        y += down + wraps;
    }
#pragma unroll
    for (int apart = WARP / 2; apart > 0; apart /= 2) {
#pragma unroll
        for (int i = 0; i < AFFINE_GRAM; i++)
            gram[i] += __shfl_xor_sync(~0U, gram[i], apart);
    }
}

static __global__ void __launch_bounds__(THREADS, 4)
    fit_subsets(const sb_subset_pass pass, int64_t count)
{
    int64_t index = ((int64_t)blockIdx.x * THREADS + threadIdx.x) / WARP;
    if (index >= count)
        return;
    sb_subset fit = visit_subset(&pass, index);
    if (threadIdx.x % WARP == 0) {
        pass.after[index] = fit;
        if (fit.is_new)
            pass.tally->new_fits = 1;
        if (isnan(fit.zncc))
            sb_add_atomically(&pass.tally->failures, 1);
    }
}

void sb_cuda_fit_subsets(const sb_device *device, const sb_subset_pass *pass)
{
    int64_t count = pass->frames * pass->lattice.rows * pass->lattice.columns;
    unsigned blocks = sb_ceil_div(count, THREADS / WARP);
    fit_subsets<<<blocks, THREADS, 0, sb_cuda_stream(device, SB_COMPUTE)>>>(*pass, count);
    sb_cuda_check(device, cudaGetLastError(), "launching the fits of subsets");
}
