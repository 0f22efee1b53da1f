/* Measuring on a GPU. One region may fill the whole volume, so its sums are gathered in three
 * steps. A thread walks down a column with one number in its registers. A block adds up its tile in
 * a hash table in shared memory. Only that table is added to the sums in global memory. */
#include <math.h>

#include "kernels/pointwise/launch.h"

extern "C" {
#include "kernels/regions/measure.h"
}
#include "kernels/regions/measure_points.h"

enum { WIDTH = 64, WALK = 32, THREADS = 256, HEIGHT = THREADS / WIDTH * WALK, AHEAD = 8 };
enum { SLOT_BITS = 8, SLOTS = 1 << SLOT_BITS, PROBES = 4 };

/* The voxels of one number in a thread's column. Rows are counted in the tile. */
struct strand {
    int32_t number;
    int area, y_sum, top, bottom;
    double intensity, peak;
};

struct tile {
    int64_t plane;
    int top, left;
};

static __device__ void raise_peak(uint64_t *place, uint64_t peak)
{
    atomicMax((unsigned long long *)place, (unsigned long long)peak);
}

template <bool HAS_INTENSITY> struct table {
    int32_t numbers[SLOTS];
    int area[SLOTS], y_sum[SLOTS], x_sum[SLOTS];
    int top[SLOTS], bottom[SLOTS], left[SLOTS], right[SLOTS];
    double intensity[HAS_INTENSITY ? SLOTS : 1];
    uint64_t peak[HAS_INTENSITY ? SLOTS : 1];

    __device__ void clear(int slot)
    {
        numbers[slot] = area[slot] = y_sum[slot] = x_sum[slot] = bottom[slot] = right[slot] = 0;
        top[slot] = left[slot] = INT32_MAX;
        if (HAS_INTENSITY) {
            intensity[slot] = 0;
            peak[slot] = 0;
        }
    }

    /* False if the table is too full. */
    __device__ bool add(const strand &own, int x)
    {
        unsigned slot = own.number * 2654435761U >> (32 - SLOT_BITS);
        for (int probe = 1;; probe++, slot = (slot + 1) % SLOTS) {
            int32_t found = atomicCAS(&numbers[slot], 0, own.number);
            if (found == 0 || found == own.number)
                break;
            if (probe == PROBES)
                return false;
        }
        atomicAdd(&area[slot], own.area);
        atomicAdd(&y_sum[slot], own.y_sum);
        atomicAdd(&x_sum[slot], own.area * x);
        atomicMin(&top[slot], own.top);
        atomicMax(&bottom[slot], own.bottom);
        atomicMin(&left[slot], x);
        atomicMax(&right[slot], x);
        if (HAS_INTENSITY) {
            atomicAdd(&intensity[slot], own.intensity);
            raise_peak(&peak[slot], peak_of(own.peak));
        }
        return true;
    }

    __device__ patch patch_at(int slot) const
    {
        return {numbers[slot],
                area[slot],
                y_sum[slot],
                x_sum[slot],
                top[slot],
                bottom[slot],
                left[slot],
                right[slot],
                HAS_INTENSITY ? intensity[slot] : 0,
                HAS_INTENSITY ? peak[slot] : 0};
    }
};

static __device__ __forceinline__ void add_patch(const sb_measuring &a, int64_t plane, patch found)
{
    sb_sums *sums = sums_for(&a, found.number);
    if (!sums)
        return;
    sb_sums part = sums_of(&a, plane, found);
    sb_add_atomically(&sums->area, part.area);
#pragma unroll
    for (int axis = 0; axis < 3; axis++) {
        if (axis == 0 && a.voxels.dims == 2)
            continue;
        sb_add_atomically(&sums->coordinates[axis], part.coordinates[axis]);
        sb_atomic_max(&sums->starts[axis], part.starts[axis]);
        sb_atomic_max(&sums->ends[axis], part.ends[axis]);
    }
    if (a.intensity.data) {
        atomicAdd(&sums->intensity, part.intensity);
        raise_peak(&sums->peak, part.peak);
    }
}

static __device__ __noinline__ void add_from_tile(const sb_measuring &a, tile place, patch found)
{
    found.y_sum += found.area * place.top;
    found.top += place.top;
    found.bottom += place.top;
    found.x_sum += found.area * place.left;
    found.left += place.left;
    found.right += place.left;
    add_patch(a, place.plane, found);
}

template <bool HAS_INTENSITY>
static __device__ __forceinline__ void
hand_in(const sb_measuring &a, tile place, table<HAS_INTENSITY> &shared, const strand &own, int x)
{
    if (own.number && !shared.add(own, x))
        add_from_tile(a, place,
                      {own.number, own.area, own.y_sum, own.area * x, own.top, own.bottom, x, x,
                       own.intensity, peak_of(own.peak)});
}

template <bool HAS_INTENSITY>
static __global__ void __launch_bounds__(THREADS)
    measure(const __grid_constant__ sb_measuring a, int height, unsigned across, unsigned down)
{
    static_assert(SLOTS == THREADS, "each thread looks after one slot");
    __shared__ table<HAS_INTENSITY> shared;
    shared.clear(threadIdx.x);
    __syncthreads();

    tile place = {blockIdx.x / across / down, (int)(blockIdx.x / across % down * HEIGHT),
                  (int)(blockIdx.x % across * WIDTH)};
    int columns = a.voxels.columns, x = threadIdx.x % WIDTH, y = threadIdx.x / WIDTH * WALK;
    int end = place.left + x < columns ? min(y + WALK, height - place.top) : 0;
    int64_t column = (place.plane * height + place.top) * columns + place.left + x;
    strand own = {};
    for (; y < end; y += AHEAD) {
        int32_t numbers[AHEAD];
        double values[AHEAD];
#pragma unroll
        for (int i = 0; i < AHEAD; i++) {
            int64_t index = column + (int64_t)(y + i) * columns;
            numbers[i] = y + i < end ? a.numbers[index] : 0;
            values[i] = HAS_INTENSITY && y + i < end ? sb_value_at(a.intensity, index) : 0;
        }
#pragma unroll
        for (int i = 0; i < AHEAD; i++) {
            if (numbers[i] == 0)
                continue;
            if (numbers[i] != own.number) {
                hand_in(a, place, shared, own, x);
                own = {numbers[i], 0, 0, y + i, 0, 0, values[i]};
            }
            own.area++;
            own.y_sum += y + i;
            own.bottom = y + i;
            if (HAS_INTENSITY) {
                own.intensity += values[i];
                own.peak = fmax(own.peak, values[i]);
            }
        }
    }
    hand_in(a, place, shared, own, x);
    __syncthreads();
    if (shared.numbers[threadIdx.x])
        add_from_tile(a, place, shared.patch_at(threadIdx.x));
}

void sb_cuda_measure_regions(const sb_device *device, const sb_measuring *measuring)
{
    sb_grid grid = sb_voxel_grid(&measuring->voxels, measuring->voxels.columns);
    unsigned across = sb_ceil_div(grid.count[2], WIDTH), down = sb_ceil_div(grid.count[1], HEIGHT);
    unsigned blocks = grid.items * grid.count[0] * down * across;
    auto kernel = measuring->intensity.data ? measure<true> : measure<false>;
    kernel<<<blocks, THREADS, 0, sb_cuda_stream(device, SB_COMPUTE)>>>(*measuring, grid.count[1],
                                                                       across, down);
    sb_cuda_check(device, cudaGetLastError(), "measuring regions");
}
