/* Atomic additions to global memory would take most of the time. Neighbouring cells move alike, so
 * a block gathers the masses of a tile in shared memory, in a window round where its centre lands.
 * Only what falls outside goes straight to the grid. */
#include "kernels/pointwise/launch.h"

extern "C" {
#include "kernels/cosmology/deposit.h"
}
#include "kernels/cosmology/deposit_points.h"

enum { TILE_X = 4, TILE_Y = 4, TILE_Z = 16, THREADS = TILE_X * TILE_Y * TILE_Z };

/* How far from the centre's a cell's move may be, and still land in the window. */
enum { SLACK = 2, MARGINS = 2 * SLACK + REACH - 1 };
enum { WIDE_X = TILE_X + MARGINS, WIDE_Y = TILE_Y + MARGINS, WIDE_Z = TILE_Z + MARGINS };
enum { WINDOW = WIDE_X * WIDE_Y * WIDE_Z };

/* Shared memory adds 32 bits atomically, but not 64. */
struct window {
    uint32_t low[WINDOW], high[WINDOW];
    int origin[3];

    __device__ __forceinline__ void add(int index, uint64_t mass)
    {
        uint32_t before = atomicAdd(&low[index], (uint32_t)mass);
        atomicAdd(&high[index], (uint32_t)((mass + before) >> 32));
    }

    __device__ __forceinline__ int64_t at(int index) const
    {
        return (int64_t)((uint64_t)high[index] << 32 | low[index]);
    }
};

static __device__ __forceinline__ void land_cell(const sb_deposit &a, const moved_span spans[3],
                                                 window &near)
{
    int64_t masses[CUBE];
    sum_cell(&a, spans, masses);
    int at[3];
    for (int axis = 0; axis < 3; axis++)
        at[axis] = sb_wrapped(spans[axis].target - near.origin[axis] + a.grid.length[axis],
                              a.grid.length[axis]);
    if (at[0] + REACH <= WIDE_X && at[1] + REACH <= WIDE_Y && at[2] + REACH <= WIDE_Z) {
        int corner = (at[0] * WIDE_Y + at[1]) * WIDE_Z + at[2];
#pragma unroll
        for (int i = 0; i < CUBE; i++)
            near.add(corner + (i / SQUARE * WIDE_Y + i / REACH % REACH) * WIDE_Z + i % REACH,
                     masses[i]);
        return;
    }
#pragma unroll
    for (int i = 0; i < CUBE; i++)
        add_mass(&a, spans[0].target + i / SQUARE, spans[1].target + i / REACH % REACH,
                 spans[2].target + i % REACH, masses[i]);
}

static __global__ void __launch_bounds__(THREADS, 2) deposit_tiles(const sb_deposit a, dim3 tiles)
{
    __shared__ window near;
    const int sides[3] = {TILE_X, TILE_Y, TILE_Z};
    const unsigned tile[3] = {blockIdx.x / tiles.z / tiles.y, blockIdx.x / tiles.z % tiles.y,
                              blockIdx.x % tiles.z};
    const unsigned within[3] = {threadIdx.x / TILE_Z / TILE_Y, threadIdx.x / TILE_Z % TILE_Y,
                                threadIdx.x % TILE_Z};
    int held[3];
    bool exists = true, is_centre = true;
    for (int axis = 0; axis < 3; axis++) {
        int first = tile[axis] * sides[axis];
        int movers = axis < 2 ? (int)a.movers[axis].count : a.grid.count[axis];
        int count = min(sides[axis], movers - first);
        first += axis < 2 ? (int)a.movers[axis].first : 0;
        held[axis] = first + min((int)within[axis], count - 1);
        exists &= (int)within[axis] < count;
        is_centre &= (int)within[axis] == count / 2;
    }

    moved_span spans[3];
#pragma unroll
    for (int axis = 0; axis < 3; axis++) {
        int cells = a.grid.length[axis];
        spans[axis] = moved_span_along(&a, axis, held);
        if (is_centre)
            near.origin[axis] =
                (spans[axis].target + cells - (within[axis] + SLACK) % cells) % cells;
    }
    for (int i = threadIdx.x; i < WINDOW; i += THREADS)
        near.low[i] = near.high[i] = 0;
    __syncthreads();
    if (exists && !is_left_out(&a, spans))
        land_cell(a, spans, near);
    __syncthreads();
    for (int i = threadIdx.x; i < WINDOW; i += THREADS) {
        if (int64_t mass = near.at(i))
            add_mass(&a, near.origin[0] + i / WIDE_Z / WIDE_Y, near.origin[1] + i / WIDE_Z % WIDE_Y,
                     near.origin[2] + i % WIDE_Z, mass);
    }
}

extern "C" void sb_cuda_sb_deposit(const sb_device *device, const sb_deposit *a)
{
    dim3 tiles(sb_ceil_div(a->movers[0].count, TILE_X), sb_ceil_div(a->movers[1].count, TILE_Y),
               sb_ceil_div(a->grid.count[2], TILE_Z));
    if (tiles.x > 0 && tiles.y > 0)
        deposit_tiles<<<tiles.x * tiles.y * tiles.z, THREADS, 0,
                        sb_cuda_stream(device, SB_COMPUTE)>>>(*a, tiles);
    sb_cuda_check(device, cudaGetLastError(), "launching the deposit");
}
