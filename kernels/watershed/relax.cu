/* Relaxing on a GPU, in rounds. A block settles a tile in shared memory, and if it has changed
 * anything, calls the tiles around into the next round. Values only ever fall, so it does no harm
 * that a tile may read its neighbour's while they change. */
#include <math.h>

#include "kernels/cuda/runtime.cuh"

extern "C" {
#include "kernels/watershed/watershed.h"
}
#include "kernels/watershed/neighbours.h"

enum { SIDE = 32, EACH = 8, THREADS = SIDE * SIDE / EACH, FRAMED = SIDE + 2, LONGEST_BATCH = 32 };

/* In the work area. A tile takes part in the rounds up to its `due`. */
struct calendar {
    int32_t *last_due, *due;
    int across, down;
};

/* A rule has a value that falls, and a level that stays. `beyond` stands outside the frame. */
template <typename Real> struct lower_levels {
    using value = Real;
    using real = Real;
    static constexpr value beyond = INFINITY;

    static __device__ value *values(const sb_relief &relief)
    {
        return (Real *)relief.levels;
    }
    static __device__ Real level(const sb_relief &relief, int32_t index)
    {
        return (Real)relief.sign * ((const Real *)relief.image)[index];
    }
    static __device__ bool is_settled(value own, Real level)
    {
        return own == level;
    }
    static __device__ value offer(value offered, Real, Real own_level)
    {
        return max(offered, own_level);
    }
};

template <typename Real> struct shorten_distances {
    using value = int32_t;
    using real = Real;
    static constexpr value beyond = SB_NO_WAY;

    static __device__ value *values(const sb_relief &relief)
    {
        return relief.marks;
    }
    static __device__ Real level(const sb_relief &relief, int32_t index)
    {
        return ((const Real *)relief.levels)[index];
    }
    static __device__ bool is_settled(value own, Real)
    {
        return own <= 1;
    }
    static __device__ value offer(value offered, Real level, Real own_level)
    {
        return level == own_level && offered != beyond ? offered + 1 : beyond;
    }
};

template <typename Rule> struct tile {
    typename Rule::value values[FRAMED][FRAMED];
    typename Rule::real levels[FRAMED][FRAMED];

    __device__ void load(const sb_relief &relief, int frame, int top, int left)
    {
#pragma unroll
        for (int first = 0; first < FRAMED * FRAMED; first += THREADS) {
            int i = min(first + (int)threadIdx.x, FRAMED * FRAMED - 1);
            int y = top - 1 + i / FRAMED, x = left - 1 + i % FRAMED;
            bool inside = y >= 0 && y < relief.rows && x >= 0 && x < relief.columns;
            int32_t index = inside ? sb_place_of(&relief, frame, y, x).index : 0;
            typename Rule::value value = Rule::values(relief)[index];
            typename Rule::real level = Rule::level(relief, index);
            if (first + threadIdx.x < FRAMED * FRAMED) {
                values[i / FRAMED][i % FRAMED] = inside ? value : Rule::beyond;
                levels[i / FRAMED][i % FRAMED] = level;
            }
        }
    }

    __device__ typename Rule::value best_offer(int y, int x) const
    {
        typename Rule::value best = values[y][x];
        if (Rule::is_settled(best, levels[y][x]))
            return best;
#pragma unroll
        for (int direction = 0; direction < SB_NEIGHBOURS; direction++) {
            int row = y + sb_step_down(direction), column = x + sb_step_right(direction);
            best = min(best, Rule::offer(values[row][column], levels[row][column], levels[y][x]));
        }
        return best;
    }

    /* A thread has `count` pixels from (y, x) downward. Whether any in the tile has changed. */
    __device__ bool settle(int y, int x, int count)
    {
        for (bool changed = false;; changed = true) {
            typename Rule::value best[EACH];
            bool falls = false;
#pragma unroll
            for (int i = 0; i < EACH; i++) {
                best[i] = i < count ? best_offer(y + i, x) : values[y + i][x];
                falls |= best[i] < values[y + i][x];
            }
            if (!__syncthreads_or(falls))
                return changed;
#pragma unroll
            for (int i = 0; i < EACH; i++)
                values[y + i][x] = best[i];
            __syncthreads();
        }
    }
};

static __device__ void call_neighbours(const calendar &plan, int tile, int row, int column,
                                       int round)
{
    if (threadIdx.x >= SB_NEIGHBOURS)
        return;
    int down = sb_step_down(threadIdx.x), right = sb_step_right(threadIdx.x);
    if (row + down >= 0 && row + down < plan.down && column + right >= 0 &&
        column + right < plan.across) {
        plan.due[tile + down * plan.across + right] = round + 1;
        *plan.last_due = round + 1;
    }
}

/* Round 0 is for all tiles, or with `again` for those beside the halos. */
template <typename Rule>
static __global__ void __launch_bounds__(THREADS)
    relax(const sb_relief relief, const calendar plan, int round, bool again)
{
    __shared__ tile<Rule> pixels;
    int column = blockIdx.x % plan.across, row = blockIdx.x / plan.across % plan.down;
    int frame = blockIdx.x / plan.across / plan.down;
    bool is_due =
        round > 0 ? plan.due[blockIdx.x] >= round : !again || row == 0 || row == plan.down - 1;
    if (!__syncthreads_or(is_due))
        return;
    int top = (int)relief.own.first + row * SIDE, left = column * SIDE;
    pixels.load(relief, frame, top, left);
    __syncthreads();

    int y = threadIdx.x / SIDE * EACH, x = threadIdx.x % SIDE;
    int count = left + x < relief.columns ? min(EACH, (int)relief.own.count - row * SIDE - y) : 0;
    if (!pixels.settle(y + 1, x + 1, count))
        return;
    for (int i = 0; i < count; i++)
        Rule::values(relief)[sb_place_of(&relief, frame, top + y + i, left + x).index] =
            pixels.values[y + 1 + i][x + 1];
    call_neighbours(plan, blockIdx.x, row, column, round);
}

template <typename Rule>
static void run_rounds(const sb_device *device, const sb_relief &relief, bool again)
{
    cudaStream_t stream = sb_cuda_stream(device, SB_COMPUTE);
    calendar plan = {(int32_t *)relief.work, (int32_t *)relief.work + 1,
                     (int)sb_ceil_div(relief.columns, SIDE),
                     (int)sb_ceil_div(relief.own.count, SIDE)};
    unsigned tiles = relief.frames * plan.down * plan.across;
    sb_cuda_check(device, cudaMemsetAsync(relief.work, 0, (1 + tiles) * sizeof(int32_t), stream),
                  "relaxing");

    /* Asking whether to go on takes longer than a round with little to do. */
    for (int round = 0, last_due = 0; round <= last_due;) {
        for (int64_t batch = sb_clamp(round, 1, LONGEST_BATCH); batch > 0; batch--)
            relax<Rule><<<tiles, THREADS, 0, stream>>>(relief, plan, round++, again);
        sb_cuda_check(device, cudaGetLastError(), "relaxing");
        sb_cuda_check(device,
                      cudaMemcpyAsync(&last_due, plan.last_due, sizeof last_due,
                                      cudaMemcpyDeviceToHost, stream),
                      "relaxing");
        sb_cuda_check(device, cudaStreamSynchronize(stream), "relaxing");
    }
}

template <typename Real>
static void relax_in(const sb_device *device, const sb_relief &relief, sb_relaxation relaxation,
                     bool again)
{
    if (relaxation == SB_LOWER_LEVELS)
        run_rounds<lower_levels<Real>>(device, relief, again);
    else
        run_rounds<shorten_distances<Real>>(device, relief, again);
}

void sb_cuda_relax(const sb_device *device, const sb_relief *relief, sb_relaxation relaxation,
                   bool again)
{
    (relief->precision == SB_SINGLE ? relax_in<float> : relax_in<double>)(device, *relief,
                                                                          relaxation, again);
}
