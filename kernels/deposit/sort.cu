/* A block counts its own records in shared memory, and so visits each bin's tally in global memory
 * only once. In the second pass that visit reserves a run of places for the block. */
#include "kernels/pointwise/launch.h"

extern "C" {
#include "kernels/deposit/sort.h"
}
#include "kernels/deposit/sort_points.h"
#include "kernels/deposit/tuning.h"

template <sb_record_origin ORIGIN, bool PLACES>
static __device__ __forceinline__ void pass_over(const sb_sort &a, uint32_t *counts)
{
    int64_t first = (int64_t)blockIdx.x * SB_SORTED_BY_A_BLOCK, left = a.source.count - first;
    int count = left < SB_SORTED_BY_A_BLOCK ? (int)left : SB_SORTED_BY_A_BLOCK;
    for (int i = threadIdx.x; i < count; i += SB_SORT_THREADS) {
        record made = record_at(&a, ORIGIN, first + i);
        uint32_t place = atomicAdd(&counts[made.bin], 1U);
        if (PLACES)
            put_record(&a, ORIGIN, place, &made);
    }
}

template <sb_record_origin ORIGIN, bool PLACES>
static __global__ void __launch_bounds__(SB_SORT_THREADS) sort_pass(const sb_sort a)
{
    __shared__ uint32_t own[SB_SHARED_BINS];
    int bins = count_bins(&a.bins);
    if (bins > SB_SHARED_BINS) {
        pass_over<ORIGIN, PLACES>(a, a.counts);
        return;
    }
    for (int bin = threadIdx.x; bin < bins; bin += SB_SORT_THREADS)
        own[bin] = 0;
    __syncthreads();
    pass_over<ORIGIN, false>(a, own);
    __syncthreads();
    for (int bin = threadIdx.x; bin < bins; bin += SB_SORT_THREADS) {
        if (own[bin] > 0)
            own[bin] = atomicAdd(&a.counts[bin], own[bin]);
    }
    if (PLACES) {
        __syncthreads();
        pass_over<ORIGIN, true>(a, own);
    }
}

template <sb_record_origin ORIGIN>
static void launch(const sb_device *device, const sb_sort *a, bool places)
{
    unsigned blocks = (unsigned)sb_ceil_div(a->source.count, SB_SORTED_BY_A_BLOCK);
    cudaStream_t stream = sb_cuda_stream(device, SB_COMPUTE);
    if (places)
        sort_pass<ORIGIN, true><<<blocks, SB_SORT_THREADS, 0, stream>>>(*a);
    else
        sort_pass<ORIGIN, false><<<blocks, SB_SORT_THREADS, 0, stream>>>(*a);
}

extern "C" void sb_cuda_sort_pass(const sb_device *device, const sb_sort *a, bool places)
{
    if (a->source.origin == SB_FROM_PARTICLES)
        launch<SB_FROM_PARTICLES>(device, a, places);
    else if (a->source.origin == SB_FROM_LIST)
        launch<SB_FROM_LIST>(device, a, places);
    else
        launch<SB_FROM_GHOSTS>(device, a, places);
    sb_cuda_check(device, cudaGetLastError(), "launching the sort of particles");
}
