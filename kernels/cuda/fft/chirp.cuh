/* The kernels of Bluestein's algorithm, which chirp.h explains. They convolve the lines of a tile
 * with the chirp, in shared memory.
 *
 * The convolution needs a forward transform and a backward one. The backward transform is the
 * transpose of the forward one: it runs the same stages in the opposite order, and applies each
 * stage's twiddle factors after its butterflies. So both transforms use the same tables, and one
 * leads into the other in the registers of the last stage. The backward transform works on the
 * conjugate of the data. */
#ifndef SB_CUDA_CHIRP_CUH
#define SB_CUDA_CHIRP_CUH

#include <type_traits>

#include "kernels/cuda/fft/columns.cuh"
#include "kernels/cuda/fft/rows.cuh"

extern "C" {
#include "kernels/cuda/fft/chirp.h"
}

template <class C>
constexpr int SB_CHIRP_THREADS = sizeof(C) == sizeof(float2) ? SB_SINGLE_CHIRP_THREADS
                                                             : SB_DOUBLE_CHIRP_THREADS;

/* Tells whether element n of a butterfly lies within the line, and not in the padding. `left` is
 * the distance from the butterfly's first element to the end of the line. The first few elements
 * always lie within the line, so they need no test at run time. */
template <int RADIX> struct sb_within {
    int left, step;

    SB_DEVICE_METHOD bool operator()(int n) const
    {
        return n < RADIX * SB_LEAST_FILLED_EIGHTHS / 8 || n * step < left;
    }
};

/* Reads the tables from global memory. The first stage uses it, and so need not wait for the tables
 * to reach shared memory. */
struct sb_tables_in_memory {
    const char *tables;

    template <class T> SB_DEVICE_METHOD T table(unsigned offset, unsigned i) const
    {
        return __ldg((const T *)(tables + offset) + i);
    }
};

/* Multiplies the values by one row of a table. The table is laid out like the twiddle factors. */
template <bool CONJUGATES_VALUES, bool CONJUGATES_PRODUCTS, class Tables, class C, int COUNT>
SB_DEVICE_POINT void sb_weigh(const Tables &tables, unsigned table, unsigned row,
                              C (&values)[COUNT])
{
    unsigned lane = row % SB_TWIDDLE_RUN;
    unsigned factors = table + ((row - lane) * COUNT + lane) * sizeof(C);
#pragma unroll
    for (int n = 0; n < COUNT; n++) {
        C product = sb_multiply<CONJUGATES_VALUES>(
            tables.template table<C>(factors, n * SB_TWIDDLE_RUN), values[n]);
        values[n] = {product.x, CONJUGATES_PRODUCTS ? -product.y : product.y};
    }
}

/* The next two functions run one butterfly of the first stage, at the start and at the end of the
 * convolution. The first half of each such butterfly holds the line, and the second half is
 * padding. The line is loaded from and stored to global memory, or to the tile if `in_tile` is
 * set. */

template <int RADIX, class Tile>
SB_DEVICE_POINT void sb_enter_chirp(const Tile &tile, const sb_schedule &schedule, bool in_tile,
                                    unsigned line, unsigned i, unsigned place)
{
    using C = typename Tile::complex;
    const sb_stage &stage = schedule.stages[0];
    sb_within<RADIX> within = {schedule.length - (int)place, stage.span};
    C *first = tile.at(line, place), given[RADIX / 2], inputs[RADIX], outputs[RADIX];
    if (in_tile) {
        sb_read_butterfly(tile, stage, first, given);
#pragma unroll
        for (int n = 0; n < RADIX / 2; n++)
            given[n] = within(n) ? given[n] : C{};
    } else {
        tile.load(line, place, stage.span, given, within);
    }
    sb_weigh<false, false>(sb_tables_in_memory{schedule.tables + tile.share * schedule.table_bytes},
                           schedule.chirp, i, given);
    /* The padding is -0, because the compiler may drop the addition of a zero only if the zero is
     * negative. */
#pragma unroll
    for (int n = 0; n < RADIX / 2; n++) {
        inputs[n] = given[n];
        inputs[n + RADIX / 2] = {-0.0F, -0.0F};
    }
    sb_thread_fft<RADIX, false>(inputs, 1, outputs);
    sb_scatter_butterfly(tile, schedule, stage, first, outputs);
}

template <int RADIX, class Tile>
SB_DEVICE_POINT void sb_leave_chirp(const Tile &tile, const sb_schedule &schedule, bool in_tile,
                                    unsigned line, unsigned i, unsigned place)
{
    using C = typename Tile::complex;
    const sb_stage &stage = schedule.stages[0];
    C *first = tile.at(line, place), inputs[RADIX], outputs[RADIX], modes[RADIX / 2];
    sb_gather_butterfly(tile, schedule, stage, first, inputs);
    sb_thread_fft<RADIX, false>(inputs, 1, outputs);
#pragma unroll
    for (int n = 0; n < RADIX / 2; n++)
        modes[n] = outputs[n];
    sb_weigh<true, false>(tile, schedule.chirp, i, modes);
    if (in_tile)
        sb_write_butterfly(tile, stage, first, modes);
    else
        tile.store(line, place, stage.span, modes,
                   sb_within<RADIX>{schedule.length - (int)place, stage.span});
}

/* Multiplies a butterfly by its twiddle factors, and writes it to the tile. The compiler cannot
 * move a read of a factor past a write to the tile, since both are in shared memory. If all reads
 * came first, all the factors would need registers at once. So the factors are read 64 bytes at a
 * time, between the writes. */
template <class Tile, class C, int RADIX>
SB_DEVICE_POINT void sb_twiddle_and_write(const Tile &tile, const sb_stage &stage, unsigned row,
                                          C *first, C (&values)[RADIX])
{
    constexpr int AT_ONCE = 64 / sizeof(C);
    unsigned lane = row % SB_TWIDDLE_RUN;
    unsigned twiddles = stage.twiddles + ((row - lane) * (RADIX - 1) + lane) * sizeof(C);
    unsigned step = sb_opaque(stage.step * tile.spacing() * sizeof(C));
#pragma unroll
    for (int n = 0; n < RADIX; n++) {
#pragma unroll
        for (int k = n + 1; k <= n + AT_ONCE; k++) {
            if (n % AT_ONCE == 0 && k < RADIX)
                values[k] = sb_multiply<false>(
                    values[k], tile.template table<C>(twiddles, (k - 1) * SB_TWIDDLE_RUN));
        }
        *(C *)((char *)first + n * step) = values[n];
    }
}

/* Runs one butterfly of an inner stage, for the forward or the backward transform. */
template <int RADIX, bool IS_BACK, class Tile>
SB_DEVICE_POINT void sb_pass_through(const Tile &tile, const sb_stage &stage, unsigned line,
                                     unsigned i)
{
    using C = typename Tile::complex;
    sb_site site = sb_site_at(tile, stage.sites, i);
    C *first = tile.at(line, site.place), inputs[RADIX], outputs[RADIX];
    sb_read_butterfly(tile, stage, first, inputs);
    if (!IS_BACK)
        sb_twiddle_butterfly(tile, stage, site.mode, inputs);
    sb_thread_fft<RADIX, false>(inputs, 1, outputs);
    if (IS_BACK)
        sb_twiddle_and_write(tile, stage, site.mode, first, outputs);
    else
        sb_write_butterfly(tile, stage, first, outputs);
}

/* Runs one butterfly of the last forward stage, multiplies it by the chirp's spectrum, and runs the
 * first backward stage on it.
 *
 * The twiddle factors of a large radix are read twice, because there are too few registers to keep
 * them. The compiler must not notice that both reads are the same. So the second read adds the
 * first stage's offset of twiddles to the row, and that offset is always 0. */
template <int RADIX, class Tile>
SB_DEVICE_POINT void sb_turn_around(const Tile &tile, const sb_schedule &schedule,
                                    const sb_stage &stage, unsigned line, unsigned i)
{
    using C = typename Tile::complex;
    constexpr bool KEEPS_TWIDDLES = RADIX <= (sizeof(C) == sizeof(float2) ? 20 : 16);
    C *first = tile.at(line, sb_site_at(tile, stage.sites, i).place), points[RADIX], modes[RADIX];
    sb_read_butterfly(tile, stage, first, points);
    sb_twiddle_butterfly(tile, stage, i, points);
    sb_thread_fft<RADIX, false>(points, 1, modes);
    sb_weigh<false, true>(tile, schedule.spectrum, i, modes);
    sb_thread_fft<RADIX, false>(modes, 1, points);
    if constexpr (KEEPS_TWIDDLES) {
        sb_twiddle_butterfly(tile, stage, i, points);
        sb_write_butterfly(tile, stage, first, points);
    } else {
        sb_twiddle_and_write(tile, stage, i + schedule.stages[0].twiddles, first, points);
    }
}

/* Calls visit(radix, line, i) for each of this thread's butterflies in a stage. The radix is passed
 * as a compile-time constant. */
template <uint64_t ALLOWED = UINT64_MAX, int RADIX = SB_LARGEST_RADIX, class Tile, class Visit>
SB_DEVICE_POINT void sb_each_butterfly(const Tile &tile, const sb_stage &stage, Visit visit)
{
    constexpr uint64_t RADICES = sizeof(typename Tile::complex) == sizeof(float2)
                                     ? SB_SINGLE_CHIRP_RADICES
                                     : SB_DOUBLE_CHIRP_RADICES;
    if constexpr ((RADICES & ALLOWED & SB_RADIX(RADIX)) != 0) {
        if (stage.radix == RADIX)
            return tile.each(stage.butterflies, [&](unsigned line, unsigned i) {
                visit(std::integral_constant<int, RADIX>{}, line, i);
            });
    }
    if constexpr (RADIX > 1)
        sb_each_butterfly<ALLOWED, RADIX - 1>(tile, stage, visit);
}

/* Calls visit(radix, line, i, place) for each of this thread's butterflies in the first stage.
 * `place` is where the butterfly starts in the whole line, which a cluster may share. */
template <class Tile, class Visit>
SB_DEVICE_POINT void sb_each_first_butterfly(const Tile &tile, const sb_schedule &schedule,
                                             Visit visit)
{
    const sb_stage &stage = schedule.stages[0];
    sb_each_butterfly(tile, stage, [&](auto radix, unsigned line, unsigned i) {
        unsigned place = tile.share * stage.butterflies.count + i;
        if (Tile::HAS_SHARES && place >= (unsigned)stage.span)
            return;
        visit(radix, line, i, place);
    });
}

template <class Tile>
SB_DEVICE_POINT void sb_start_chirp(const Tile &tile, const sb_schedule &schedule, bool in_tile)
{
    sb_each_first_butterfly(
        tile, schedule, [&](auto radix, unsigned line, unsigned i, unsigned place) {
            sb_enter_chirp<decltype(radix)::value>(tile, schedule, in_tile, line, i, place);
        });
}

template <bool IS_BACK, class Tile>
SB_DEVICE_POINT void sb_pass_inner_stages(const Tile &tile, const sb_schedule &schedule)
{
    int last = schedule.stage_count - 1;
#pragma unroll 1
    for (int turn = 1; turn < last; turn++) {
        const sb_stage &stage = schedule.stages[IS_BACK ? last - turn : turn];
        if (IS_BACK)
            __syncthreads();
        sb_each_butterfly<SB_INNER_CHIRP_RADICES>(
            tile, stage, [&](auto radix, unsigned line, unsigned i) {
                sb_pass_through<decltype(radix)::value, IS_BACK>(tile, stage, line, i);
            });
        if (!IS_BACK)
            __syncthreads();
    }
}

/* Runs the stages of the convolution that stay within one block, which are all but the first stage.
 * There are barriers between the stages, but the caller adds those before and after them. */
template <class Tile>
SB_DEVICE_POINT void sb_convolve_with_chirp(const Tile &tile, const sb_schedule &schedule)
{
    const sb_stage &last = schedule.stages[schedule.stage_count - 1];
    sb_pass_inner_stages<false>(tile, schedule);
    sb_each_butterfly(tile, last, [&](auto radix, unsigned line, unsigned i) {
        sb_turn_around<decltype(radix)::value>(tile, schedule, last, line, i);
    });
    sb_pass_inner_stages<true>(tile, schedule);
}

template <class Tile>
SB_DEVICE_POINT void sb_finish_chirp(const Tile &tile, const sb_schedule &schedule, bool in_tile)
{
    sb_each_first_butterfly(
        tile, schedule, [&](auto radix, unsigned line, unsigned i, unsigned place) {
            sb_leave_chirp<decltype(radix)::value>(tile, schedule, in_tile, line, i, place);
        });
}

/* The first and last barriers are there for clusters. A block must not write into another block
 * before that one has started, and must not end while another block can still read from it. */
template <class C>
static __global__ void __launch_bounds__(SB_CHIRP_THREADS<C>, 1)
    sb_chirp_columns(const __grid_constant__ sb_columns columns)
{
    const sb_schedule &schedule = columns.schedule;
    sb_column_tile<C> tile(columns);
    tile.fetch_tables(schedule, schedule.modes);
    tile.template sync_tile<false>();
    sb_start_chirp(tile, schedule, false);
    tile.prefetch();
    sb_finish_fetching();
    tile.template sync_tile<true>();
    sb_convolve_with_chirp(tile, schedule);
    tile.template sync_tile<true>();
    sb_finish_chirp(tile, schedule, false);
    tile.template sync_tile<false>();
}

/* Prefetches the rows of a later tile, so that they arrive while this tile is being transformed. */
template <class C> SB_DEVICE_POINT void sb_prefetch_rows(const sb_row_tile<C> &tile)
{
    const sb_rows &rows = tile.rows;
    if (rows.ahead + rows.lines > rows.count - blockIdx.x * rows.lines)
        return;
    auto first = tile.origin_of(rows.ahead, rows.group);
    auto last = tile.origin_of(rows.ahead + rows.lines - 1, rows.group);
    unsigned bytes = (last.row + last.is_shared + 1 - first.row) * (unsigned)rows.in_pitch;
#pragma unroll 1
    for (unsigned at = 64 * threadIdx.x; at < bytes; at += 64 * blockDim.x)
        sb_prefetch(rows.in + first.row * rows.in_pitch + at);
}

template <class C>
static __global__ void __launch_bounds__(SB_CHIRP_THREADS<C>, 1)
    sb_chirp_rows(const __grid_constant__ sb_rows rows)
{
    sb_row_tile<C> tile(rows);
    if (rows.kind == SB_TO_REAL_ROWS) {
        rows.group ? sb_load_real_modes<true>(tile) : sb_load_real_modes<false>(tile);
        __syncthreads();
    }
    sb_start_chirp(tile, rows.schedule, rows.kind == SB_TO_REAL_ROWS);
    sb_prefetch_rows(tile);
    __syncthreads();
    sb_convolve_with_chirp(tile, rows.schedule);
    __syncthreads();
    sb_finish_chirp(tile, rows.schedule, rows.kind == SB_FROM_REAL_ROWS);
    if (rows.kind == SB_FROM_REAL_ROWS) {
        __syncthreads();
        rows.group ? sb_store_real_modes<true>(tile) : sb_store_real_modes<false>(tile);
    }
}

#endif
