/* A fused pass along z for a step that combines several real fields cell by cell, such as a
 * dealiased product.
 *
 * A block transforms the same few rows of every field back to their cells. The step combines the
 * cells in shared memory, and the block transforms the results forward. So the cells never reach
 * global memory. The rows in global memory hold only their first modes. The other modes count as
 * zeros, and are dropped from the results.
 *
 * A step is a struct whose operator() takes an sb_joint_tile, and calls the tile's combine(). */
#ifndef SB_CUDA_JOINT_STEPS_CUH
#define SB_CUDA_JOINT_STEPS_CUH

#include "kernels/cuda/fft/launch.cuh"
#include "kernels/cuda/fft/rows.cuh"

/* The fields follow each other in memory, and the results replace the first of the fields. */
struct sb_joint_rows {
    unsigned fields, results;
    /* The modes that a row holds. They must be more than half of the row's modes. */
    unsigned modes;
    unsigned row_shift; /* A block takes 2 to this power rows of each field. */
};

/* The lines of this tile are the block's rows of the first field, then its rows of the second
 * field, and so on. */
struct sb_joint_tile : sb_row_tile<float2> {
    const sb_joint_rows &joint;

    SB_DEVICE_METHOD sb_joint_tile(const sb_rows &all, const sb_joint_rows &given, unsigned fields)
        : sb_row_tile<float2>(all), joint(given)
    {
        lines = fields << joint.row_shift;
    }

    SB_DEVICE_METHOD origin origin_of(unsigned line, bool) const
    {
        unsigned field = line >> joint.row_shift;
        return {field * rows.count + ((blockIdx.x - field) << joint.row_shift) + line, false};
    }

    SB_DEVICE_METHOD bool holds(unsigned k) const
    {
        return k < joint.modes;
    }

    /* The first forward stage reads its butterflies from shared memory, where the inverse transform
     * has left them. */
    template <int COUNT>
    SB_DEVICE_METHOD void load(unsigned line, unsigned i, unsigned, float2 (&values)[COUNT]) const
    {
        sb_read_butterfly(*this, rows.schedule.stages[0], at(line, i), values);
    }

    /* Calls change(values) for each cell, with the cell's value in each of the FIELDS fields. The
     * first RESULTS values are written back. On entry, the tile holds the conjugate of each pair of
     * cells. The unused gaps in the tile are changed too, which saves the work of skipping them. */
    template <int FIELDS, int RESULTS, class Change>
    SB_DEVICE_METHOD void combine(Change change) const
    {
        unsigned apart = rows.schedule.pitch << joint.row_shift;
#pragma unroll 1
        for (unsigned place = threadIdx.x; place < apart; place += blockDim.x) {
            float2 *pair = at(0, place);
            float even[FIELDS], odd[FIELDS];
#pragma unroll
            for (int n = 0; n < FIELDS; n++) {
                even[n] = pair[n * apart].x;
                odd[n] = -pair[n * apart].y;
            }
            change(even);
            change(odd);
#pragma unroll
            for (int n = 0; n < RESULTS; n++)
                pair[n * apart] = {even[n], odd[n]};
        }
    }
};

template <class Step>
static __global__ void __launch_bounds__(sb_joint_tile::THREADS, 1)
    sb_transform_with_joint_step(const __grid_constant__ sb_rows inverse,
                                 const __grid_constant__ sb_rows forward,
                                 const __grid_constant__ sb_joint_rows joint,
                                 const __grid_constant__ Step step)
{
    int stages = inverse.schedule.stage_count;
    sb_joint_tile fields(inverse, joint, joint.fields);
    sb_load_real_modes<false>(fields);
    __syncthreads();
    sb_run_inner_stages(fields, inverse.schedule, 0, stages);
    step(fields);
    __syncthreads();
    sb_joint_tile results(forward, joint, joint.results);
    sb_run_stage<SB_LOADING>(results, forward.schedule, 0);
    __syncthreads();
    sb_run_inner_stages(results, forward.schedule, 1, stages);
    sb_store_real_modes<false>(results);
}

/* Launches the pass. `launch` counts the rows of one field. This function chooses `row_shift`, so
 * the caller leaves it at 0. A few blocks share a multiprocessor, so that one block loads while the
 * others transform. */
template <class Step>
static void sb_launch_with_joint_step(sb_row_launch launch, sb_joint_rows joint, const Step &step)
{
    enum { LARGE_TILE_BYTES = 48 * 1024, MOST_BLOCKS = 4 };
    unsigned rows = launch.inverse.count;
    unsigned bytes = joint.fields * launch.inverse.schedule.pitch * (unsigned)sizeof(float2);
    for (; 2 * bytes <= LARGE_TILE_BYTES && rows % 2 == 0; joint.row_shift++) {
        bytes *= 2;
        rows /= 2;
    }
    int64_t room = (int64_t)sb_card_of(launch.device)->properties.sharedMemPerMultiprocessor;
    unsigned blocks = (unsigned)sb_clamp(room / (bytes + SB_RESERVED_BYTES), 1, MOST_BLOCKS);
    sb_launch shape = {rows, 1, sb_joint_tile::THREADS / SB_WARP / blocks * SB_WARP, bytes, false};
    launch.inverse.in_pitch = launch.forward.out_pitch = joint.modes * sizeof(float2);
    if (sb_prepare_kernel(launch.device, (const void *)sb_transform_with_joint_step<Step>))
        sb_launch_kernel(launch.device, SB_COMPUTE, shape, sb_transform_with_joint_step<Step>,
                         launch.inverse, launch.forward, joint, step);
}

#endif
