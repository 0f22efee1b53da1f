/* The source stays in the cache, so the time is that of writing. A block makes a few consecutive
 * patches, and a thread the same place in each. */
#include "kernels/cuda/pack.cuh"
#include "kernels/cuda/runtime.cuh"

extern "C" {
#include "kernels/stacks/patches.h"
}

enum { THREADS = 128, GROUP = 8 };

template <int FLOATS>
static __global__ void __launch_bounds__(THREADS) cut_patches(const sb_patches cut)
{
    using pack = sb_pack<float, FLOATS>;
    __shared__ int64_t corners[GROUP];
    int64_t first = (int64_t)blockIdx.x * GROUP;
    int count = (int)min((int64_t)GROUP, cut.count - first);
    if ((int)threadIdx.x < count) {
        corners[threadIdx.x] = sb_patch_corner(&cut, cut.centres[first + threadIdx.x]);
        cut.valid[first + threadIdx.x] = corners[threadIdx.x] >= 0;
    }
    __syncthreads();

    pack filler;
    for (float &value : filler.at)
        value = -1;
    unsigned side = 2 * cut.radius + 1, pixel = 2 * cut.echoes / FLOATS, size = side * side * pixel;
    for (unsigned place = threadIdx.x; place < size; place += THREADS) {
        int64_t y = place / pixel / side, x = place / pixel % side;
        const pack *from =
            (const pack *)cut.source + (y * cut.columns + x) * cut.spacing * pixel + place % pixel;
        pack values[GROUP];
#pragma unroll
        for (int i = 0; i < GROUP; i++) {
            values[i] = filler;
            if (i < count && corners[i] >= 0)
                values[i] = from[corners[i] * pixel];
        }
#pragma unroll
        for (int i = 0; i < GROUP; i++) {
            if (i < count)
                ((pack *)cut.patches)[(first + i) * size + place] = values[i];
        }
    }
}

void sb_cuda_cut_patches(const sb_device *device, const sb_patches *cut)
{
    if (cut->count == 0)
        return;
    auto kernel = cut->echoes % 2 == 0 ? cut_patches<4> : cut_patches<2>;
    kernel<<<sb_ceil_div(cut->count, GROUP), THREADS, 0, sb_cuda_stream(device, SB_COMPUTE)>>>(
        *cut);
    sb_cuda_check(device, cudaGetLastError(), "launching patches");
}
