/* A warp takes one reference through the tile, a sweep at a time. */
#include "kernels/cuda/pack.cuh"
#include "kernels/pointwise/launch.h"

extern "C" {
#include "kernels/lingo/lingo.h"
}
#include "kernels/lingo/points.h"

enum { WARPS = 4, THREADS = WARPS * LANES };
static constexpr unsigned ALL = ~0U;

static __device__ __forceinline__ sb_lingo_match match_of(sb_lingo_match own, int lane)
{
    return {__shfl_sync(ALL, own.index, lane), __shfl_sync(ALL, own.similarity, lane)};
}

/* For every pair, or to list neighbours, the lanes go through the queries IN_ORDER. Else each
 * takes its own few candidates. */
template <int PLANES, bool IN_ORDER> struct warp {
    const sb_comparison &comparison;
    const sb_query_tile &tile;
    const int64_t index;
    const sb_lingo_reference reference;
    const int lane;
    int *bins;

    sb_lingo_match worst;
    int64_t cursor;

    __device__ __forceinline__ void count_shared(int left, uint32_t *counters) const
    {
        const uint32_t *bits = tile.bits + left / 32 + lane * LANE_WORDS;
        for (int first = 0; first < reference.listed; first += SB_FEATURE_GROUP) {
            const int32_t *features = comparison.features + reference.start + first;
            sb_pack<uint32_t, LANE_WORDS> rows[SB_FEATURE_GROUP];
#pragma unroll
            for (int i = 0; i < SB_FEATURE_GROUP; i++)
                rows[i] = rows[i].load(bits + (int64_t)__ldg(features + i) * (tile.width / 32));
#pragma unroll
            for (int word = 0; word < LANE_WORDS; word++) {
                uint32_t group[SB_FEATURE_GROUP];
#pragma unroll
                for (int i = 0; i < SB_FEATURE_GROUP; i++)
                    group[i] = rows[i].at[word];
                add_group(counters + word, LANE_WORDS, PLANES, group);
            }
        }
    }

    /* The first lane looks after the heap. */
    __device__ __forceinline__ void offer(sb_lingo_match match, bool has_one)
    {
        for (unsigned better; (better = __ballot_sync(ALL, has_one && is_better(match, worst)));) {
            int from = __ffs(better) - 1;
            has_one &= lane != from;
            sb_lingo_match taken = match_of(match, from);
            if (lane == 0) {
                replace_worst(heap_of(&comparison, index), comparison.top, taken);
                worst = match_at(heap_of(&comparison, index), 0);
            }
            worst = match_of(worst, 0);
        }
    }

    __device__ __forceinline__ void take_pairs(int query, int shared, bool has_one)
    {
        int together = has_one ? union_size(&tile, query, reference.size, shared) : 1;
        sb_lingo_match match = {tile.first + query, (float)shared / (float)together};
        if (comparison.top)
            offer(match, has_one);
        if (IN_ORDER && comparison.histogram && has_one)
            atomicAdd(&bins[100 * shared / together], 1);
        if (IN_ORDER && comparison.matrix && has_one)
            comparison.matrix[index * comparison.queries + match.index] = match.similarity;
        if (comparison.cursors) {
            bool is_near = has_one && match.similarity >= comparison.least;
            unsigned near = __ballot_sync(ALL, is_near);
            if (IN_ORDER && comparison.neighbours && is_near)
                comparison.neighbours[cursor + __popc(near & ((1U << lane) - 1))] = match;
            cursor += __popc(near);
        }
    }

    __device__ __forceinline__ void sweep(int left)
    {
        uint32_t counters[PLANES * LANE_WORDS] = {};
        count_shared(left, counters);
#pragma unroll
        for (int word = 0; word < LANE_WORDS; word++) {
            int least = fewest_wanted(&comparison, worst.similarity, reference.size);
            uint32_t wanted = reaching(counters + word, LANE_WORDS, PLANES, least),
                     left_over = wanted;
            for (int apart = LANES / 2; IN_ORDER && apart > 0; apart /= 2)
                left_over |= __shfl_xor_sync(ALL, left_over, apart);
            for (; __any_sync(ALL, left_over); left_over &= left_over - 1) {
                int bit = max(__ffs(left_over) - 1, 0);
                int query = left + query_of(lane * LANE_WORDS + word, bit);
                take_pairs(query, counter_at(counters + word, LANE_WORDS, PLANES, bit),
                           (left_over & wanted) >> bit & 1 && query < tile.count);
            }
        }
    }

    __device__ __forceinline__ void run()
    {
        worst = comparison.top ? match_at(heap_of(&comparison, index), 0) : sb_lingo_match{};
        cursor = comparison.cursors ? comparison.cursors[index] : 0;
        for (int bin = lane; IN_ORDER && bin < SB_LINGO_BINS; bin += LANES)
            bins[bin] = 0;
        __syncwarp();
        for (int left = 0; left < tile.count; left += SB_SWEEP)
            sweep(left);
        __syncwarp();
        for (int bin = lane; IN_ORDER && comparison.histogram && bin < SB_LINGO_BINS; bin += LANES)
            comparison.histogram[index * SB_LINGO_BINS + bin] += bins[bin];
        if (comparison.cursors && lane == 0)
            comparison.cursors[index] = cursor;
    }
};

/* The few long references have a launch of their own, so that the rest need fewer registers. */
template <int PLANES, bool IN_ORDER>
static __global__ void __launch_bounds__(THREADS)
    compare(const __grid_constant__ sb_comparison comparison,
            const __grid_constant__ sb_query_tile tile)
{
    __shared__ int bins[WARPS][SB_LINGO_BINS];
    int64_t index = (int64_t)blockIdx.x * WARPS + threadIdx.x / LANES;
    if (index >= comparison.count)
        return;
    sb_lingo_reference reference = comparison.references[index];
    if ((reference.listed < 1 << FEW_PLANES) == (PLANES == FEW_PLANES))
        warp<PLANES, IN_ORDER>{
            comparison, tile, index, reference, (int)threadIdx.x % LANES, bins[threadIdx.x / LANES],
            {},         0}
            .run();
}

template <bool IN_ORDER>
static void launch(const sb_device *device, const sb_comparison &comparison,
                   const sb_query_tile &tile)
{
    unsigned blocks = sb_ceil_div(comparison.count, WARPS);
    cudaStream_t stream = sb_cuda_stream(device, SB_COMPUTE);
    compare<FEW_PLANES, IN_ORDER><<<blocks, THREADS, 0, stream>>>(comparison, tile);
    compare<ALL_PLANES, IN_ORDER><<<blocks, THREADS, 0, stream>>>(comparison, tile);
    sb_cuda_check(device, cudaGetLastError(), "comparing molecules");
}

void sb_cuda_compare(const sb_device *device, const sb_comparison *comparison,
                     const sb_query_tile *tile)
{
    bool in_order = comparison->histogram || comparison->matrix || comparison->neighbours;
    (in_order ? launch<true> : launch<false>)(device, *comparison, *tile);
}
