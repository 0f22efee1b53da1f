/* A fused pass along z. It transforms rows back to their cells, applies a pointwise operation while
 * the cells are in registers, and transforms the rows forward again. The rows must be real, of even
 * length and in single precision.
 *
 * The operation is called a step, and is a struct with the methods below. The cells come in pairs,
 * and z is the index of a pair's first cell.
 *
 *   row_at(index)                   returns what the other methods need to know of a row
 *   prefetch(row, z)                prefetches into the L2 cache what `fetch` will load
 *   fetch(row, z)                   loads the operands for a pair
 *   change(row, z, operands, pair)  returns the new pair
 *
 * The `fuse` function of a struct sb_cell_step passes such a struct to
 * sb_launch_with_cell_step(). */
#ifndef SB_CUDA_CELL_STEPS_CUH
#define SB_CUDA_CELL_STEPS_CUH

#include "kernels/cuda/fft/rows.cuh"

/* The tile in which the inverse transform turns into the forward one. The last stage of the inverse
 * and the first stage of the forward transform have the same butterflies, in the same places. So
 * this tile does not store a butterfly of the inverse. It changes the butterfly's cells, transforms
 * them forward, and writes them back to shared memory. */
template <class Step> struct sb_turning_tile : sb_row_tile<float2> {
    const Step &step;

    SB_DEVICE_METHOD sb_turning_tile(const sb_rows &inverse, const Step &given)
        : sb_row_tile<float2>(inverse), step(given)
    {
    }

    /* Prefetches the step's operands, so that they arrive while the rows are being transformed. */
    SB_DEVICE_METHOD void prefetch() const
    {
        constexpr int CELLS_AT_ONCE = 16;
#pragma unroll 1
        for (unsigned line = threadIdx.x / SB_WARP; line < lines; line += blockDim.x / SB_WARP) {
            auto row = step.row_at(origin_of(line, false).row);
#pragma unroll 1
            for (int z = threadIdx.x % SB_WARP * CELLS_AT_ONCE; z < 2 * rows.schedule.length;
                 z += SB_WARP * CELLS_AT_ONCE)
                step.prefetch(row, z);
        }
    }

    /* Fetches the operands of several pairs at once, so that the loads overlap. `pairs` holds the
     * conjugates of the inverse transform's results. */
    template <int COUNT>
    SB_DEVICE_METHOD void store(unsigned line, unsigned i, unsigned span,
                                float2 (&pairs)[COUNT]) const
    {
        constexpr int AT_ONCE = 4;
        auto row = step.row_at(origin_of(line, false).row);
#pragma unroll
        for (int first = 0; first < COUNT; first += AT_ONCE) {
            int z = 2 * (i + first * span), z_step = 2 * sb_opaque(span);
            decltype(step.fetch(row, z)) operands[AT_ONCE];
#pragma unroll
            for (int n = 0; n < AT_ONCE && first + n < COUNT; n++)
                operands[n] = step.fetch(row, z + n * z_step);
#pragma unroll
            for (int n = 0; n < AT_ONCE && first + n < COUNT; n++) {
                float2 &pair = pairs[first + n];
                pair = step.change(row, z + n * z_step, operands[n], {pair.x, -pair.y});
            }
        }
        float2 outputs[COUNT];
        sb_thread_fft<COUNT, false>(pairs, 1, outputs);
        sb_write_butterfly(*this, rows.schedule.stages[rows.schedule.stage_count - 1], at(line, i),
                           outputs);
    }
};

template <class Step>
static __global__ void __launch_bounds__(sb_row_tile<float2>::THREADS, 1)
    sb_transform_with_cell_step(const __grid_constant__ sb_rows inverse,
                                const __grid_constant__ sb_rows forward,
                                const __grid_constant__ Step step)
{
    int stages = inverse.schedule.stage_count;
    sb_turning_tile<Step> back(inverse, step);
    sb_load_real_modes<false>(back);
    back.prefetch();
    __syncthreads();
    sb_run_inner_stages(back, inverse.schedule, 0, stages - 1);
    sb_run_stage<SB_STORING>(back, inverse.schedule, stages - 1);
    __syncthreads();
    sb_row_tile<float2> tile(forward);
    sb_run_inner_stages(tile, forward.schedule, 1, stages);
    sb_store_real_modes<false>(tile);
}

#ifdef __CUDACC__

#include "kernels/cuda/fft/launch.cuh"

template <class Step>
static void sb_launch_with_cell_step(const sb_row_launch *launch, const Step &step)
{
    if (sb_prepare_kernel(launch->device, (const void *)sb_transform_with_cell_step<Step>))
        sb_launch_kernel(launch->device, SB_COMPUTE, launch->shape,
                         sb_transform_with_cell_step<Step>, launch->inverse, launch->forward, step);
}

#endif

#endif
