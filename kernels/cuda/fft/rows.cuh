/* The kernel that transforms real or complex rows, which lie along the last axis. Neighbouring
 * threads take neighbouring butterflies of a line. */
#ifndef SB_CUDA_ROWS_CUH
#define SB_CUDA_ROWS_CUH

#include "kernels/cuda/fft/stages.cuh"

/* A tile of rows, with the methods that stages.cuh lists. */
template <class C> struct sb_row_tile {
    using complex = C;
    static constexpr int LARGEST_RADIX = SB_ROW_RADIX;
    static constexpr int THREADS =
        sizeof(C) == sizeof(float2) ? SB_SINGLE_ROW_THREADS : SB_DOUBLE_ROW_THREADS;
    using real = sb_real_of<C>;
    const sb_rows &rows;
    unsigned lines;
    static constexpr bool HAS_SHARES = false, HAS_PRIMES = false;
    static constexpr unsigned share = 0;

    SB_DEVICE_METHOD sb_row_tile(const sb_rows &all) : rows(all)
    {
        unsigned left = rows.count - blockIdx.x * rows.lines;
        lines = left < rows.lines ? left : rows.lines;
        sb_await_last_kernel();
    }

    template <class Visit> SB_DEVICE_METHOD void each(sb_count all, Visit visit) const
    {
#pragma unroll 1
        for (unsigned i = threadIdx.x; i < lines * all.count; i += blockDim.x) {
            unsigned line = __umulhi(2 * i, all.reciprocal);
            visit(line, i - line * all.count);
        }
    }

    SB_DEVICE_METHOD unsigned spacing() const
    {
        return 1;
    }

    SB_DEVICE_METHOD C *at(unsigned line, unsigned place) const
    {
        return (C *)sb_shared_memory() + (line * rows.schedule.pitch + place);
    }

    template <class T> SB_DEVICE_METHOD T table(unsigned offset, unsigned i) const
    {
        return __ldg((const T *)(rows.schedule.tables + offset) + i);
    }

    SB_DEVICE_METHOD C *mode(unsigned line, unsigned k) const
    {
        return at(line, sb_site_at(*this, rows.schedule.modes, k).place);
    }

    /* The row from which a line comes. `is_shared` says that the next row is the line's imaginary
     * part. */
    struct origin {
        unsigned row;
        bool is_shared;
    };

    SB_DEVICE_METHOD origin origin_of(unsigned line, bool is_odd) const
    {
        unsigned index = blockIdx.x * rows.lines + line;
        if (!is_odd)
            return {index, false};
        unsigned in_group = (rows.group + 1) / 2, first = index % in_group * 2;
        return {index / in_group * rows.group + first, first + 1 < rows.group};
    }

    /* Returns whether a real row in global memory has a given mode of its upper half. The tile of
     * joint_steps.cuh overrides it, because its rows are truncated. */
    SB_DEVICE_METHOD bool holds(unsigned) const
    {
        return true;
    }

    template <int COUNT, class Wanted = sb_all_wanted>
    SB_DEVICE_METHOD void load(unsigned line, unsigned i, unsigned step, C (&values)[COUNT],
                               Wanted wanted = {}) const
    {
        origin own = origin_of(line, rows.group);
        const char *row = rows.in + own.row * rows.in_pitch;
        if (rows.group) {
            const real *re = (const real *)row + i, *im = (const real *)(row + rows.in_pitch) + i;
#pragma unroll
            for (int n = 0; n < COUNT; n++, re += step, im += step)
                values[n] = {wanted(n) ? *re : 0, wanted(n) && own.is_shared ? *im : 0};
            return;
        }
        const C *from = (const C *)row + i;
#pragma unroll
        for (int n = 0; n < COUNT; n++, from += step)
            values[n] = wanted(n) ? sb_load(from) : C{};
#pragma unroll
        for (C &value : values)
            value.y *= (real)rows.sign;
    }

    template <int COUNT, class Wanted = sb_all_wanted>
    SB_DEVICE_METHOD void store(unsigned line, unsigned i, unsigned step, C (&values)[COUNT],
                                Wanted wanted = {}) const
    {
        origin own = origin_of(line, rows.group);
        char *row = rows.out + own.row * rows.out_pitch;
        C scale = {(real)rows.scale, (real)(rows.sign * rows.scale)};
        if (rows.group) {
            real *re = (real *)row + i, *im = (real *)(row + rows.out_pitch) + i;
#pragma unroll
            for (int n = 0; n < COUNT; n++, re += step, im += step) {
                if (wanted(n))
                    *re = scale.x * values[n].x;
                if (wanted(n) && own.is_shared)
                    *im = scale.y * values[n].y;
            }
            return;
        }
        C *to = (C *)row + i;
#pragma unroll
        for (int n = 0; n < COUNT; n++, to += step) {
            if (wanted(n))
                sb_store(to, {scale.x * values[n].x, scale.y * values[n].y});
        }
    }
};

/* Modes k and -k of a line, called `up` and `down`, with their addresses in the tile and the
 * address of their row in global memory. */
template <class C> struct sb_mode_pair {
    C up, down, root;
    C *up_in_tile, *down_in_tile;
    char *row;
    unsigned k;
    bool is_shared;
};

/* Visits this thread's pairs of modes. It calls `fetch` on several pairs and only then `finish` on
 * each, so that the loads overlap. Where the pairs run out, the tile's last pair is fetched again,
 * but not finished again. */
template <bool IS_ODD, class Tile, class Fetch, class Finish, class C = typename Tile::complex>
SB_DEVICE_POINT void sb_each_pair(const Tile &tile, char *data, int64_t pitch, Fetch fetch,
                                  Finish finish)
{
    constexpr int AT_ONCE = 4;
    const sb_rows &rows = tile.rows;
    unsigned count = tile.lines * rows.pairs.count;
#pragma unroll 1
    for (unsigned first = threadIdx.x; first < count; first += AT_ONCE * blockDim.x) {
        sb_mode_pair<C> pairs[AT_ONCE];
#pragma unroll
        for (unsigned n = 0; n < AT_ONCE; n++) {
            unsigned i = first + n * blockDim.x < count ? first + n * blockDim.x : count - 1;
            unsigned line = __umulhi(2 * i, rows.pairs.reciprocal), k = i - line * rows.pairs.count;
            auto origin = tile.origin_of(line, IS_ODD);
            pairs[n] = {{},
                        {},
                        IS_ODD ? C{} : __ldg((const C *)rows.roots + k),
                        tile.mode(line, k),
                        tile.mode(line, k ? rows.schedule.length - k : 0),
                        data + origin.row * pitch,
                        k,
                        origin.is_shared};
            fetch(pairs[n]);
        }
#pragma unroll
        for (unsigned n = 0; n < AT_ONCE; n++) {
            if (first + n * blockDim.x < count)
                finish(pairs[n]);
        }
    }
}

/* Turns the spectra of the tile's complex lines into those of the real rows, and stores them. Modes
 * k and -k of a line together give mode k of the line's real parts, and mode k of its imaginary
 * parts. These parts are two rows if IS_ODD, and otherwise the even and the odd points of one
 * row. */
template <bool IS_ODD, class Tile, class C = typename Tile::complex>
SB_DEVICE_POINT void sb_store_real_modes(const Tile &tile)
{
    const sb_rows &rows = tile.rows;
    sb_real_of<C> half = (sb_real_of<C>)(rows.scale / 2);
    auto fetch = [](sb_mode_pair<C> &pair) {
        pair.up = *pair.up_in_tile;
        pair.down = *pair.down_in_tile;
    };
    auto finish = [&](const sb_mode_pair<C> &pair) {
        C a = {half * (pair.up.x + pair.down.x), half * (pair.up.y - pair.down.y)};
        C b = {half * (pair.up.y + pair.down.y), half * (pair.down.x - pair.up.x)};
        if (IS_ODD) {
            sb_store((C *)pair.row + pair.k, a);
            if (pair.is_shared)
                sb_store((C *)(pair.row + rows.out_pitch) + pair.k, b);
            return;
        }
        b = sb_multiply<false>(b, pair.root);
        if (tile.holds(rows.schedule.length - pair.k))
            sb_store((C *)pair.row + (rows.schedule.length - pair.k), {a.x - b.x, b.y - a.y});
        sb_store((C *)pair.row + pair.k, {a.x + b.x, a.y + b.y});
    };
    sb_each_pair<IS_ODD>(tile, rows.out, rows.out_pitch, fetch, finish);
}

/* Does the opposite of sb_store_real_modes(), and leaves the conjugates of the lines' modes in the
 * tile. As in NumPy, the imaginary parts of the modes that must be real are ignored. */
template <bool IS_ODD, class Tile, class C = typename Tile::complex>
SB_DEVICE_POINT void sb_load_real_modes(const Tile &tile)
{
    const sb_rows &rows = tile.rows;
    auto fetch = [&](sb_mode_pair<C> &pair) {
        pair.up = ((const C *)pair.row)[pair.k];
        if (!IS_ODD && tile.holds(rows.schedule.length - pair.k))
            pair.down = ((const C *)pair.row)[rows.schedule.length - pair.k];
        else if (IS_ODD && pair.is_shared)
            pair.down = ((const C *)(pair.row + rows.in_pitch))[pair.k];
    };
    auto finish = [](const sb_mode_pair<C> &pair) {
        C a = pair.up, b = pair.down;
        if (pair.k == 0)
            a.y = b.y = 0;
        if (!IS_ODD) {
            C difference = {a.x - b.x, a.y + b.y};
            a = {a.x + b.x, a.y - b.y};
            b = sb_multiply<true>(difference, pair.root);
        }
        *pair.down_in_tile = {a.x + b.y, a.y - b.x};
        *pair.up_in_tile = {a.x - b.y, -a.y - b.x};
    };
    sb_each_pair<IS_ODD>(tile, rows.in, rows.in_pitch, fetch, finish);
}

template <class C, class Tile = sb_row_tile<C>>
static __global__ void __launch_bounds__(Tile::THREADS, 1)
    sb_transform_rows(const __grid_constant__ sb_rows rows)
{
    Tile tile(rows);
    const sb_schedule &schedule = rows.schedule;
    int last = schedule.stage_count - 1;
    if (rows.kind == SB_TO_REAL_ROWS)
        rows.group ? sb_load_real_modes<true>(tile) : sb_load_real_modes<false>(tile);
    else
        sb_run_stage<SB_LOADING>(tile, schedule, 0);
    __syncthreads();
    sb_run_inner_stages(tile, schedule, rows.kind != SB_TO_REAL_ROWS,
                        last + (rows.kind == SB_FROM_REAL_ROWS));
    if (rows.kind == SB_FROM_REAL_ROWS)
        rows.group ? sb_store_real_modes<true>(tile) : sb_store_real_modes<false>(tile);
    else
        sb_run_stage<SB_STORING>(tile, schedule, last);
}

#endif
