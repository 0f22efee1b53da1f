/* Runs the stages of a schedule (see schedule.h) on a tile. A tile is the set of lines that one
 * block holds in shared memory.
 *
 * The functions take any type of tile that has these members:
 *
 *   each(count, visit)           calls visit(line, i) for this thread's part of the i below `count`
 *   at(line, place)              returns the address of an element in shared memory
 *   spacing()                    returns the number of elements from one place to the next
 *   table<T>(offset, i)          returns an entry of the schedule's tables
 *   load(line, i, step, values)  loads the elements i, i + step, ... of a line from global memory
 *   store(line, i, step, values) stores those elements
 *   share                        is the block's number in its cluster, if HAS_SHARES
 *
 * load() and store() may take a further argument, `wanted`. They then skip element n unless
 * wanted(n) is true, and a skipped element loads as zero. */
#ifndef SB_CUDA_STAGES_CUH
#define SB_CUDA_STAGES_CUH

#include "kernels/cuda/fft/block.cuh"
#include "kernels/cuda/thread_fft.cuh"

extern "C" {
#include "kernels/cuda/fft/passes.h"
}

/* Returns `value`, but hides from the compiler where it came from. Otherwise the compiler keeps the
 * value's multiples for later use, and runs out of registers. */
SB_DEVICE_POINT unsigned sb_opaque(unsigned value)
{
    asm volatile("" : "+r"(value));
    return value;
}

struct sb_all_wanted {
    SB_DEVICE_METHOD bool operator()(int) const
    {
        return true;
    }
};

/* A tile for lengths with a prime factor from 17 to 31, whose butterflies need more registers. */
template <class Tile> struct sb_with_primes : Tile {
    using Tile::Tile;
    static constexpr int LARGEST_RADIX = SB_PRIME_RADIX;
    static constexpr bool HAS_PRIMES = true;
    static constexpr int THREADS = sizeof(typename Tile::complex) == sizeof(float2)
                                       ? SB_SINGLE_PRIME_THREADS
                                       : SB_DOUBLE_PRIME_THREADS;
};

template <class Tile>
SB_DEVICE_POINT sb_site sb_site_at(const Tile &tile, unsigned table, unsigned i)
{
    unsigned both = tile.template table<unsigned>(table, i);
    return {(uint16_t)both, (uint16_t)(both >> 16)};
}

template <class Tile, class C, int RADIX>
SB_DEVICE_POINT void sb_read_butterfly(const Tile &tile, const sb_stage &stage, const C *first,
                                       C (&values)[RADIX])
{
    unsigned step = sb_opaque(stage.step * tile.spacing() * sizeof(C));
#pragma unroll
    for (int n = 0; n < RADIX; n++)
        values[n] = *(const C *)((const char *)first + n * step);
}

template <class Tile, class C, int RADIX>
SB_DEVICE_POINT void sb_write_butterfly(const Tile &tile, const sb_stage &stage, C *first,
                                        const C (&values)[RADIX])
{
    unsigned step = sb_opaque(stage.step * tile.spacing() * sizeof(C));
#pragma unroll
    for (int n = 0; n < RADIX; n++)
        *(C *)((char *)first + n * step) = values[n];
}

/* These two functions read and write a butterfly along the first axis, whose elements are spread
 * over all the blocks of a cluster. */

template <class Tile, class C, int RADIX>
SB_DEVICE_POINT void sb_gather_butterfly(const Tile &tile, const sb_schedule &schedule,
                                         const sb_stage &stage, C *first, C (&values)[RADIX])
{
    if (Tile::HAS_SHARES && schedule.shares > 1) {
#pragma unroll
        for (int n = 0; n < RADIX; n++)
            values[n] = sb_get_from(schedule.holder[n], first + schedule.start[n] * tile.spacing());
    } else {
        sb_read_butterfly(tile, stage, first, values);
    }
}

template <class Tile, class C, int RADIX>
SB_DEVICE_POINT void sb_scatter_butterfly(const Tile &tile, const sb_schedule &schedule,
                                          const sb_stage &stage, C *first, const C (&values)[RADIX])
{
    if (Tile::HAS_SHARES && schedule.shares > 1) {
#pragma unroll
        for (int n = 0; n < RADIX; n++)
            sb_put_in(schedule.holder[n], first + schedule.start[n] * tile.spacing(), values[n]);
    } else {
        sb_write_butterfly(tile, stage, first, values);
    }
}

template <class Tile, class C, int RADIX>
SB_DEVICE_POINT void sb_twiddle_butterfly(const Tile &tile, const sb_stage &stage, unsigned row,
                                          C (&values)[RADIX])
{
    unsigned lane = row % SB_TWIDDLE_RUN;
    unsigned twiddles = stage.twiddles + ((row - lane) * (RADIX - 1) + lane) * sizeof(C);
#pragma unroll
    for (int n = 1; n < RADIX; n++)
        values[n] = sb_multiply<false>(values[n],
                                       tile.template table<C>(twiddles, (n - 1) * SB_TWIDDLE_RUN));
}

/* The kinds of stage differ in where their data come from and go to. SB_LOADING is the first stage
 * of a forward schedule, and loads from global memory. SB_INNER stays in shared memory. SB_STORING
 * is a last stage that stores to global memory. SB_GATHERING is the last stage of a backward
 * schedule, which reads from all blocks of the cluster and stores to global memory. */
enum sb_stage_kind { SB_LOADING, SB_INNER, SB_STORING, SB_GATHERING };

template <int RADIX, sb_stage_kind KIND, class Tile>
SB_DEVICE_POINT void sb_run_butterfly(const Tile &tile, const sb_schedule &schedule, int index,
                                      unsigned line, unsigned i)
{
    using C = typename Tile::complex;
    const sb_stage &stage = schedule.stages[index];
    C inputs[RADIX], outputs[RADIX];
    unsigned place, mode;
    if constexpr (KIND == SB_LOADING || KIND == SB_GATHERING) {
        place = mode = tile.share * stage.butterflies.count + i;
        if (Tile::HAS_SHARES && place >= (unsigned)stage.span)
            return;
    } else {
        sb_site site = sb_site_at(tile, stage.sites, i);
        place = site.place;
        mode = site.mode;
    }
    C *first = tile.at(line, place);

    if constexpr (KIND == SB_LOADING) {
        tile.load(line, mode, stage.span, inputs);
    } else if constexpr (KIND == SB_GATHERING) {
        sb_gather_butterfly(tile, schedule, stage, first, inputs);
    } else {
        sb_read_butterfly(tile, stage, first, inputs);
    }
    if (KIND != SB_LOADING && (KIND != SB_INNER || index > 0))
        sb_twiddle_butterfly(
            tile, stage, KIND == SB_INNER && index < schedule.stage_count - 1 ? mode : i, inputs);
    sb_thread_fft<RADIX, false>(inputs, 1, outputs);

    if constexpr (KIND == SB_STORING || KIND == SB_GATHERING) {
        tile.store(line, mode, stage.span, outputs);
    } else if constexpr (KIND == SB_LOADING) {
        sb_scatter_butterfly(tile, schedule, stage, first, outputs);
    } else {
        sb_write_butterfly(tile, stage, first, outputs);
    }
}

template <sb_stage_kind KIND, class Tile, int RADIX = Tile::LARGEST_RADIX>
SB_DEVICE_POINT void sb_run_stage(const Tile &tile, const sb_schedule &schedule, int index)
{
    const sb_stage &stage = schedule.stages[index];
    if constexpr (Tile::HAS_PRIMES ? SB_IS_RADIX_WITH_PRIMES(RADIX) : SB_IS_RADIX(RADIX)) {
        if (stage.radix == RADIX)
            return tile.each(stage.butterflies, [&](unsigned line, unsigned i) {
                sb_run_butterfly<RADIX, KIND>(tile, schedule, index, line, i);
            });
    }
    if constexpr (RADIX > 1)
        sb_run_stage<KIND, Tile, RADIX - 1>(tile, schedule, index);
}

/* Runs the stages from `first` to `end` - 1 in shared memory, with a barrier after each. */
template <class Tile>
SB_DEVICE_POINT void sb_run_inner_stages(const Tile &tile, const sb_schedule &schedule, int first,
                                         int end)
{
    for (int i = first; i < end; i++) {
        sb_run_stage<SB_INNER>(tile, schedule, i);
        __syncthreads();
    }
}

#endif
