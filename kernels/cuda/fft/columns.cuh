/* The kernel that transforms along an axis other than the last. It sees the array as a series of
 * matrices, and transforms their columns. Neighbouring threads take neighbouring columns.
 *
 * Such a pass is fast only if it takes a long run of consecutive bytes from each row. So a tile is
 * wide, and the blocks of a cluster divide its height between them. */
#ifndef SB_CUDA_COLUMNS_CUH
#define SB_CUDA_COLUMNS_CUH

#include "kernels/cuda/fft/stages.cuh"

/* A tile of columns, with the methods that stages.cuh lists. Each thread works on a single column.
 * `lane` is that column's number in the tile, and `column` is its number in its matrix. */
template <class C> struct sb_column_tile {
    using complex = C;
    static constexpr bool IS_SINGLE = sizeof(C) == sizeof(float2), HAS_SHARES = true,
                          HAS_PRIMES = false;
    static constexpr int LARGEST_RADIX =
        IS_SINGLE ? SB_SINGLE_COLUMN_RADIX : SB_DOUBLE_COLUMN_RADIX;
    static constexpr int THREADS = IS_SINGLE ? SB_SINGLE_COLUMN_THREADS : SB_DOUBLE_COLUMN_THREADS;

    const sb_columns &columns;
    unsigned share, lane, matrix, column;
    /* `sharers` threads of the block work on one column, and this thread is number `first` among
     * them. A thread beyond the last column has a `first` of INT32_MAX, and stays idle. */
    unsigned first, sharers;
    char *tables;
    sb_real_of<C> sign;

    SB_DEVICE_METHOD sb_column_tile(const sb_columns &all) : columns(all)
    {
        share = blockIdx.x % columns.schedule.shares;
        lane = threadIdx.x % columns.lines;
        unsigned index = first_column() + lane;
        matrix = index / columns.width;
        column = index % columns.width;
        first = index < columns.count ? threadIdx.x / columns.lines : INT32_MAX;
        sharers = blockDim.x / columns.lines;
        tables = (char *)at(0, columns.schedule.pitch);
        sign = (sb_real_of<C>)columns.sign;
        sb_await_last_kernel();
    }

    SB_DEVICE_METHOD unsigned first_column() const
    {
        return blockIdx.x / columns.schedule.shares * columns.lines;
    }

    template <class Visit> SB_DEVICE_METHOD void each(sb_count all, Visit visit) const
    {
#pragma unroll 1
        for (unsigned i = first; i < all.count; i += sharers)
            visit(lane, i);
    }

    SB_DEVICE_METHOD unsigned spacing() const
    {
        return columns.lines;
    }

    SB_DEVICE_METHOD C *at(unsigned line, unsigned place) const
    {
        return (C *)sb_shared_memory() + (place * columns.lines + line);
    }

    /* The tables are kept in shared memory, because in the L1 cache the data would keep evicting
     * them. */
    template <class T> SB_DEVICE_METHOD T table(unsigned offset, unsigned i) const
    {
        return ((const T *)(tables + offset))[i];
    }

    SB_DEVICE_METHOD void fetch_tables(const sb_schedule &schedule, unsigned bytes) const
    {
        sb_start_fetching(tables, schedule.tables + share * schedule.table_bytes, bytes);
    }

    /* Calls visit(n, address) for the elements i, i + step, ... of the column. */
    template <int COUNT, class Wanted, class Visit>
    SB_DEVICE_METHOD void walk(const sb_column_end &end, unsigned i, unsigned step, Wanted wanted,
                               Visit visit) const
    {
        if (end.rows) {
#pragma unroll
            for (int n = 0; n < COUNT; n++, i += step) {
                longlong2 row = __ldg((const longlong2 *)end.rows + (wanted(n) ? i : 0));
                if (wanted(n))
                    visit(n, (C *)(row.x + matrix * row.y) + column);
            }
            return;
        }
        C *element = (C *)end.data + matrix * columns.matrix_step + i * columns.stride + column;
#pragma unroll
        for (int n = 0; n < COUNT; n++, element += step * columns.stride) {
            if (wanted(n))
                visit(n, element);
        }
    }

    template <int COUNT, class Wanted = sb_all_wanted>
    SB_DEVICE_METHOD void load(unsigned, unsigned i, unsigned step, C (&values)[COUNT],
                               Wanted wanted = {}) const
    {
#pragma unroll
        for (C &value : values)
            value = {};
        walk<COUNT>(columns.in, i, step, wanted,
                    [&](int n, const C *from) { values[n] = sb_load(from); });
#pragma unroll
        for (C &value : values)
            value.y *= sign;
    }

    template <int COUNT, class Wanted = sb_all_wanted>
    SB_DEVICE_METHOD void store(unsigned, unsigned i, unsigned step, C (&values)[COUNT],
                                Wanted wanted = {}) const
    {
        walk<COUNT>(columns.out, i, step, wanted, [&](int n, C *to) {
            sb_store(to, {values[n].x, sign * values[n].y});
        });
    }

    /* Prefetches a later tile, so that it arrives while this tile is being transformed. */
    SB_DEVICE_METHOD void prefetch() const
    {
        const sb_schedule &schedule = columns.schedule;
        unsigned index = first_column() + columns.ahead;
        if (columns.in.rows || index + columns.lines > columns.count)
            return;
        const C *corner = (C *)columns.in.data + index % columns.width +
                          index / columns.width * columns.matrix_step;
#pragma unroll 1
        for (unsigned i = share * blockDim.x + threadIdx.x; i < 2U * schedule.length;
             i += schedule.shares * blockDim.x)
            sb_prefetch(corner + i / 2 * columns.stride + i % 2 * (columns.lines / 2));
    }

    /* Waits for all the threads that work on the tile, in all blocks of the cluster. */
    template <bool ORDERS_MEMORY> SB_DEVICE_METHOD void sync_tile() const
    {
        if (columns.schedule.shares > 1)
            sb_sync_cluster<ORDERS_MEMORY>();
        else if (ORDERS_MEMORY)
            __syncthreads();
    }
};

/* Runs the first stage, which loads the tile. This stage writes into the other blocks of the
 * cluster, so a barrier first makes sure that they have started. */
template <class Tile> SB_DEVICE_POINT void sb_load_columns(const Tile &tile)
{
    tile.template sync_tile<false>();
    sb_run_stage<SB_LOADING>(tile, tile.columns.schedule, 0);
    tile.prefetch();
    sb_finish_fetching();
    tile.template sync_tile<true>();
}

template <class C, class Tile = sb_column_tile<C>>
static __global__ void __launch_bounds__(Tile::THREADS, 1)
    sb_transform_columns(const __grid_constant__ sb_columns columns)
{
    const sb_schedule &schedule = columns.schedule;
    Tile tile(columns);
    tile.fetch_tables(schedule, schedule.modes);
    sb_load_columns(tile);
    sb_run_inner_stages(tile, schedule, 1, schedule.stage_count - 1);
    sb_run_stage<SB_STORING>(tile, schedule, schedule.stage_count - 1);
}

#endif
