#include "kernels/pointwise/launch.h"

extern "C" {
#include "kernels/watershed/watershed.h"
}
#include "kernels/watershed/points.h"

enum { WARP = 32, THREADS = 128, AHEAD = 8 };

/* A warp to a row. */
static __global__ void __launch_bounds__(THREADS)
    number_roots(const sb_relief relief, int32_t *by_row, bool only_count)
{
    int row = (int)(((int64_t)blockIdx.x * THREADS + threadIdx.x) / WARP),
        lane = threadIdx.x % WARP;
    if (row >= relief.frames * relief.rows)
        return;
    sb_place start = sb_place_of(&relief, row / relief.rows, row % relief.rows, 0);
    int32_t count = only_count ? 0 : by_row[row];
    for (int left = lane; left - lane < relief.columns; left += AHEAD * WARP) {
        int32_t parents[AHEAD];
#pragma unroll
        for (int i = 0; i < AHEAD; i++)
            parents[i] = relief.parents[start.index + min(left + i * WARP, relief.columns - 1)];
#pragma unroll
        for (int i = 0; i < AHEAD; i++) {
            int x = left + i * WARP;
            bool is_root = x < relief.columns && parents[i] == start.index + x &&
                           sb_is_root(&relief, {parents[i], start.y, x});
            unsigned roots = __ballot_sync(~0U, is_root);
            if (is_root && !only_count)
                relief.marks[parents[i]] = count + __popc(roots << (WARP - 1 - lane));
            count += __popc(roots);
        }
    }
    if (lane == 0)
        by_row[row] = count;
}

void sb_cuda_number_roots(const sb_device *device, const sb_relief *relief, int32_t *by_row,
                          bool only_count)
{
    unsigned blocks = sb_ceil_div((int64_t)relief->frames * relief->rows * WARP, THREADS);
    number_roots<<<blocks, THREADS, 0, sb_cuda_stream(device, SB_COMPUTE)>>>(*relief, by_row,
                                                                             only_count);
    sb_cuda_check(device, cudaGetLastError(), "numbering basins");
}
