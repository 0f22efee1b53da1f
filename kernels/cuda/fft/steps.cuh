/* A fused pass along x, which applies a pointwise operation to the modes while they are in shared
 * memory.
 *
 * The operation is called a step, and is a struct. Its constants READS and WRITES repeat the flags
 * of its struct sb_mode_step, and its operator() takes an sb_held_column. A step that does not
 * write also has wants(y, z), which says whether the step needs a column. The `fuse` function of a
 * struct sb_mode_step passes such a struct to sb_launch_with_step(). */
#ifndef SB_CUDA_STEPS_CUH
#define SB_CUDA_STEPS_CUH

#include "kernels/cuda/fft/columns.cuh"

/* The modes along x at one y and z. The indices y and z count from the start of the device's part
 * of the spectrum. */
template <class C> struct sb_held_column {
    const sb_column_tile<C> &tile;
    int y, z;

    /* Replaces each of this thread's modes by change(x, mode). The thread takes a few modes at a
     * time, with no branch or store between them, so that the work on one mode hides the latency of
     * another. */
    template <int AT_ONCE = 4, class Change> SB_DEVICE_METHOD void change_each(Change change) const
    {
        const sb_schedule &schedule = tile.columns.schedule;
        unsigned held = schedule.length / schedule.shares;
#pragma unroll 1
        for (unsigned first = tile.first; first < held; first += AT_ONCE * tile.sharers) {
            C *places[AT_ONCE], modes[AT_ONCE];
#pragma unroll
            for (int n = 0; n < AT_ONCE; n++) {
                /* When a thread runs out of modes, it repeats the first mode of this round. */
                unsigned i = first + n * tile.sharers;
                sb_site site = sb_site_at(tile, schedule.modes, i < held ? i : first);
                places[n] = tile.at(tile.lane, site.place);
                modes[n] = change(site.mode, *places[n]);
            }
#pragma unroll
            for (int n = 0; n < AT_ONCE; n++)
                *places[n] = {modes[n].x, -modes[n].y};
        }
    }

    /* Calls visit(i) for this thread's share of the i below `count`. */
    template <class Visit> SB_DEVICE_METHOD void share_out(unsigned count, Visit visit) const
    {
        unsigned shares = tile.columns.schedule.shares;
#pragma unroll 1
        for (unsigned i = tile.first * shares + tile.share; i < count; i += tile.sharers * shares)
            visit(i);
    }

    /* Returns any mode of the column. Only a step that does not write may call it. */
    SB_DEVICE_METHOD C mode(unsigned x) const
    {
        const sb_schedule &schedule = tile.columns.schedule;
        unsigned rest = __umulhi(2 * x, schedule.first_axis.reciprocal);
        unsigned digit = x - rest * schedule.first_axis.count;
        const C *own =
            tile.at(tile.lane, sb_site_at(tile, schedule.modes, rest * schedule.held_digits).place +
                                   schedule.start[digit]);
        return schedule.shares > 1 ? sb_get_from(schedule.holder[digit], own) : *own;
    }
};

/* The last barrier keeps a block from ending while another block can still read its shared
 * memory. */
template <class C, class Step>
static __global__ void __launch_bounds__(sb_column_tile<C>::THREADS, 1)
    sb_transform_with_step(const __grid_constant__ sb_columns columns,
                           const __grid_constant__ Step step, unsigned pitch)
{
    const sb_schedule &schedule = columns.schedule, &backwards = columns.backwards;
    sb_column_tile<C> tile(columns), tile_back = tile;
    sb_held_column<C> column = {tile, (int)(tile.column / pitch), (int)(tile.column % pitch)};
    bool exists = tile.first < tile.sharers;
    if constexpr (!Step::WRITES) {
        if (!__syncthreads_or(exists && step.wants(column.y, column.z)))
            return;
    }
    tile.sign = 1;
    tile_back.sign = -1;
    tile_back.tables += schedule.table_bytes;
    tile.fetch_tables(schedule, schedule.table_bytes);
    if constexpr (Step::WRITES)
        tile_back.fetch_tables(backwards, backwards.modes);

    if constexpr (Step::READS) {
        sb_load_columns(tile);
        sb_run_inner_stages(tile, schedule, 1, schedule.stage_count);
    } else {
        sb_finish_fetching();
        __syncthreads();
    }
    if constexpr (!Step::WRITES)
        tile.template sync_tile<true>();
    if (exists)
        step(column);

    if constexpr (Step::WRITES) {
        __syncthreads();
        sb_run_inner_stages(tile_back, backwards, 0, backwards.stage_count - 1);
        if (schedule.shares > 1)
            sb_sync_cluster<true>();
        sb_run_stage<SB_GATHERING>(tile_back, backwards, backwards.stage_count - 1);
    }
    tile.template sync_tile<false>();
}

#ifdef __CUDACC__

#include "kernels/cuda/fft/launch.cuh"

template <class C, class Step>
static void sb_launch_with_step(const sb_column_launch *launch, const Step &step, sb_grid modes)
{
    if (sb_prepare_kernel(launch->device, (const void *)sb_transform_with_step<C, Step>))
        sb_launch_kernel(launch->device, SB_COMPUTE, launch->shape, sb_transform_with_step<C, Step>,
                         launch->columns, step, (unsigned)modes.pitch);
}

#endif

#endif
