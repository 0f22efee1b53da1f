/* Shared code for the kernels that march through a volume, which means that they work through it
 * along z, one slice after another.
 *
 * A block owns a tile of the result's rows and columns, in a run of consecutive slices. From each
 * slice of the source it needs a patch, which is the tile with its halo. The patches pass through a
 * ring buffer in shared memory. Later patches are being copied while the block works on one, and
 * those copies take no registers. */
#ifndef SB_MARCH_CUH
#define SB_MARCH_CUH

#include <cuda_pipeline.h>

#include "kernels/cuda/runtime.cuh"

extern "C" {
#include "kernels/stacks/volumes.h"
}
#include "kernels/stacks/frames_points.h"

/* The bytes of the widest copy into shared memory. */
enum { SB_WIDEST_COPY = 16 };

/* Where a block's part of the result begins, and how many slices it has. */
struct sb_march_tile {
    int64_t volume;
    int z, y, x, slices;
};

/* Says how the result is divided among the blocks. Neighbouring tiles of a slice have consecutive
 * block numbers, so they run at the same time and find each other's halos in the cache. */
struct sb_march {
    unsigned across, down, runs;
    int run_slices;

    __device__ __forceinline__ sb_march_tile tile(const sb_volumes &volumes, int width,
                                                  int height) const
    {
        unsigned row = blockIdx.x / across, run = row / down;
        int z = (int)(run % runs) * run_slices;
        return {run / runs, z, (int)(row % down) * height, (int)(blockIdx.x % across) * width,
                min(run_slices, volumes.result_slices - z)};
    }
};

/* The part of the source that a block reads. It may reach beyond the faces. */
struct sb_halo_box {
    int z, y, x, slices, rows, columns;
};

/* A ring buffer of STAGES patches of up to ROWS x COLUMNS. One copy moves PACK elements, so the
 * length of the source's rows must be a multiple of PACK. Rows and slices beyond a face of the
 * volume are copies of the face. Columns beyond a face are not stored, and place_of() gives the
 * face's column instead. */
template <typename Real, int PACK, int ROWS, int COLUMNS, int STAGES, int THREADS>
struct sb_patch_ring {
    /* A patch begins at a whole pack, which may lie before its first column. */
    static constexpr int PACKS = (COLUMNS + 2 * (PACK - 1)) / PACK, PITCH = PACKS * PACK;
    static constexpr int PATCH = ROWS * PITCH, ROW_STEP = THREADS / PACKS;
    static constexpr int BYTES = STAGES * PATCH * sizeof(Real);

    Real *patches;
    const char *source; /* This thread's column, in the first row of the next slice. */
    sb_halo_box box;    /* What is still to be fetched. */
    int first_column, first_row, end_row, own_place, filling = 0;

    __device__ __forceinline__ sb_patch_ring(Real *memory, const sb_volumes &volumes,
                                             int64_t volume, sb_halo_box needed)
        : patches(memory), box(needed)
    {
        first_column = sb_nearest_index(box.x, volumes.columns) / PACK * PACK;
        int last_column = sb_nearest_index(box.x + box.columns - 1, volumes.columns);
        int column = first_column + (int)(threadIdx.x % PACKS) * PACK;
        bool copies = column <= last_column && threadIdx.x < ROW_STEP * PACKS;
        first_row = box.y + (int)(threadIdx.x / PACKS);
        end_row = box.y + (copies ? box.rows : 0);
        own_place = threadIdx.x * PACK;
        int64_t slice =
            volume * volumes.source_slices + sb_nearest_index(box.z, volumes.source_slices);
        source = (const char *)((const Real *)volumes.source + column +
                                slice * volumes.source_rows * volumes.columns);
        for (int stage = 1; stage < STAGES; stage++)
            fetch(volumes);
    }

    /* Returns the index of one of the box's columns within a row of a patch. */
    __device__ __forceinline__ int place_of(const sb_volumes &volumes, int column) const
    {
        return sb_nearest_index(box.x + column, volumes.columns) - first_column;
    }

    /* Starts to copy the next slice, if there is one. */
    __device__ __forceinline__ void fetch(const sb_volumes &volumes)
    {
        uint64_t row_bytes = (uint64_t)(unsigned)volumes.columns * sizeof(Real);
        Real *to = patches + filling * PATCH + own_place;
        end_row = box.slices > 0 ? end_row : box.y;
        /* If the loop were unrolled, it would keep each row's address in registers. */
#pragma unroll 1
        for (int row = first_row; row < end_row; row += ROW_STEP, to += ROW_STEP * PITCH) {
            unsigned y = max(0, min(row, volumes.source_rows - 1));
            __pipeline_memcpy_async(to, source + y * row_bytes, PACK * sizeof(Real));
        }
        __pipeline_commit();
        box.z++, box.slices--;
        if (box.z > 0 && box.z < volumes.source_slices)
            source += (unsigned)volumes.source_rows * row_bytes;
        filling = filling + 1 < STAGES ? filling + 1 : 0;
    }

    /* Waits for the next patch and returns it. The memory of the previous patch is then refilled.
     * This method is a barrier, so all threads of the block must call it. */
    __device__ __forceinline__ const Real *next(const sb_volumes &volumes)
    {
        __pipeline_wait_prior(STAGES - 2);
        __syncthreads();
        fetch(volumes);
        return patches + filling * PATCH;
    }
};

/* What the host needs to know of a marching kernel. */
struct sb_marcher {
    int width, height, threads, shared_bytes;
    int blocks_at_once; /* On one multiprocessor. */
};

/* Chooses the length of the runs. Each run begins with `halo` slices that give no result, so long
 * runs do less work. Short runs fill the GPU better, and keep neighbouring blocks closer to the
 * same slice. */
static inline sb_march sb_plan_march(const sb_device *device, const sb_volumes &volumes,
                                     const sb_marcher &marcher, int halo)
{
    enum { SLICES_TO_START = 3, LONGEST_RUN_IN_HALOS = 32 };
    sb_march best = {(unsigned)sb_ceil_div(volumes.columns, marcher.width),
                     (unsigned)sb_ceil_div(volumes.result_rows, marcher.height), 0, 0};
    int64_t tiles = volumes.count * best.across * best.down, least_steps = INT64_MAX;
    int64_t at_once = sb_card_of(device)->properties.multiProcessorCount * marcher.blocks_at_once;
    int64_t lead = halo + SLICES_TO_START;
    for (int64_t slices = sb_min(volumes.result_slices, LONGEST_RUN_IN_HALOS * lead); slices > 0;
         slices = slices * 3 / 4) {
        int64_t runs = sb_ceil_div(volumes.result_slices, slices);
        int64_t even_slices = sb_ceil_div(volumes.result_slices, runs);
        int64_t steps = sb_ceil_div(tiles * runs, at_once) * (even_slices + lead);
        if (steps < least_steps) {
            least_steps = steps;
            best.runs = (unsigned)runs;
            best.run_slices = (int)even_slices;
        }
    }
    return best;
}

template <typename Filter>
static void sb_launch_march(const sb_device *device, void (*kernel)(sb_volumes, sb_march, Filter),
                            const sb_marcher &marcher, const sb_volumes &volumes,
                            const Filter &filter, int halo)
{
    sb_march march = sb_plan_march(device, volumes, marcher, halo);
    unsigned blocks = (unsigned)volumes.count * march.runs * march.down * march.across;
    cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, marcher.shared_bytes);
    kernel<<<blocks, marcher.threads, marcher.shared_bytes, sb_cuda_stream(device, SB_COMPUTE)>>>(
        volumes, march, filter);
    sb_cuda_check(device, cudaGetLastError(), "launching a filter of volumes");
}

#endif
