/* In the first pass a warp takes a row. In the later ones a thread takes a line, so that the
 * threads of a warp read and write neighbouring elements. */
#include "kernels/cuda/runtime.cuh"

extern "C" {
#include "kernels/base/arena.h"
#include "kernels/distance/distance.h"
}
#include "kernels/distance/lines.h"

enum { THREADS = 128, WARP = 32 };
static constexpr unsigned WHOLE_WARP = 0xffffffffU;

/* A thread has so many loads under way before it uses the first. */
enum { LOADS = 8 };

template <typename Real> static constexpr bool IS_DOUBLE = sizeof(Real) == sizeof(double);

static __device__ __forceinline__ int64_t thread_index()
{
    return (int64_t)blockIdx.x * THREADS + threadIdx.x;
}

static __device__ __forceinline__ int lowest_bit(unsigned bits)
{
    return __ffs((int)bits) - 1;
}

static __device__ __forceinline__ int highest_bit(unsigned bits)
{
    return WARP - 1 - __clz((int)bits);
}

/* The first pass */

/* A row is done in stretches, of which each lane holds one word, with a bit for each voxel. */
enum { STRETCH = WARP * WARP };

static __device__ __forceinline__ bool is_background(sb_foreground foreground, float value)
{
    return !sb_is_foreground_single(foreground, value);
}

static __device__ __forceinline__ bool is_background(sb_foreground foreground, double value)
{
    return !sb_is_foreground_double(foreground, value);
}

/* Gives this lane's word of the stretch that begins at `start`. Its bits mark the background. */
template <typename Image>
static __device__ __forceinline__ unsigned mark_background(const sb_distance_pass &pass,
                                                           const Image *row, int start, int lane)
{
    unsigned own = 0;
    for (int word = 0; word < WARP && start + word * WARP < pass.length; word += LOADS) {
        int x = start + word * WARP + lane;
        Image values[LOADS];
#pragma unroll
        for (int i = 0; i < LOADS; i++)
            values[i] = x + i * WARP < pass.length ? row[x + i * WARP] : 0;
#pragma unroll
        for (int i = 0; i < LOADS; i++) {
            unsigned bits =
                __ballot_sync(WHOLE_WARP, x + i * WARP < pass.length &&
                                              is_background(pass.foreground, values[i]));
            own = lane == word + i ? bits : own;
        }
    }
    return own;
}

/* The first background voxel of a row from `start` on. */
template <typename Image>
static __device__ __forceinline__ int look_ahead(const sb_distance_pass &pass, const Image *row,
                                                 int start, int lane)
{
    for (; start < pass.length; start += WARP) {
        unsigned bits =
            __ballot_sync(WHOLE_WARP, start + lane < pass.length &&
                                          is_background(pass.foreground, row[start + lane]));
        if (bits)
            return start + lowest_bit(bits);
    }
    return sb_none_after(pass.length);
}

template <typename Image, typename Real>
static __global__ void __launch_bounds__(THREADS) sweep_long_rows(const sb_distance_pass pass)
{
    int64_t index = thread_index() / WARP;
    int lane = (int)(threadIdx.x % WARP);
    if (index >= pass.outer)
        return;
    const Image *row = (const Image *)pass.from + index * pass.length;
    Real *squares = (Real *)pass.to + index * pass.length;

    /* The nearest background voxels outside the stretch. */
    int behind = sb_none_before(pass.length), ahead = 0;
    for (int start = 0; start < pass.length; start += STRETCH) {
        unsigned own = mark_background(pass, row, start, lane);
        if (ahead < start + STRETCH)
            ahead = look_ahead(pass, row, start + STRETCH, lane);

        /* The same outside this lane's word. */
        unsigned marked = __ballot_sync(WHOLE_WARP, own != 0);
        unsigned lower = marked & ((1U << lane) - 1), higher = marked & (~1U << lane);
        int first = start + lane * WARP + lowest_bit(own);
        int last = start + lane * WARP + highest_bit(own);
        int before = __shfl_sync(WHOLE_WARP, last, highest_bit(lower | 1));
        int after = __shfl_sync(WHOLE_WARP, first, higher ? lowest_bit(higher) : 0);
        before = lower ? before : behind;
        after = higher ? after : ahead;
        behind = __shfl_sync(WHOLE_WARP, own ? last : before, WARP - 1);

        int words = min((int)WARP, (pass.length - start + WARP - 1) / WARP);
#pragma unroll 4
        for (int word = 0; word < words; word++) {
            int x = start + word * WARP + lane;
            unsigned bits = __shfl_sync(WHOLE_WARP, own, word);
            int back = x - __shfl_sync(WHOLE_WARP, before, word);
            int forth = __shfl_sync(WHOLE_WARP, after, word) - x;
            unsigned up_to_x = bits << (WARP - 1 - lane), from_x = bits >> lane;
            back = up_to_x ? __clz((int)up_to_x) : back;
            forth = from_x ? lowest_bit(from_x) : forth;
            if (x < pass.length)
                squares[x] = (Real)sb_square_in_row(&pass, back, forth);
        }
    }
}

template <typename Real>
static __global__ void __launch_bounds__(THREADS) sweep_short_rows(const sb_distance_pass pass)
{
    if (thread_index() < pass.outer)
        sb_sweep_row(&pass, thread_index(), IS_DOUBLE<Real>);
}

/* The search among near neighbours */

/* A thread keeps the minima of a tile of voxels in registers. It adds rings of neighbours on both
 * sides until no further one could lower a minimum, and goes on to the next tile of its segment. */
enum { TILE = 16, RING = 4, SEGMENT = 16 * TILE };

/* The squares of all the steps between a tile and its rings. */
template <typename Real> struct step_costs {
    Real of[SB_NEAR_STEPS + TILE];
};

/* Beyond an end, a line repeats its last square. That lowers no minimum, since it is further away
 * than the true one. */
template <typename Real> struct line_view {
    sb_line line;
    int length;

    __device__ __forceinline__ Real at_or_first(int place) const
    {
        return __ldg((const Real *)sb_square_at(&line, max(place, 0)));
    }

    __device__ __forceinline__ Real at_or_last(int place) const
    {
        return __ldg((const Real *)sb_square_at(&line, min(place, length - 1)));
    }
};

static __device__ __forceinline__ float lesser(float a, float b)
{
    return fminf(a, b);
}

static __device__ __forceinline__ double lesser(double a, double b)
{
    return a < b ? a : b;
}

/* The squares that lie `gap` places before and after the tile, and those just beyond them. */
template <typename Real> struct ring {
    Real before[RING], after[RING];

    __device__ __forceinline__ void load(const line_view<Real> &line, int top, int gap)
    {
#pragma unroll
        for (int i = 0; i < RING; i++) {
            before[i] = line.at_or_first(top - 1 - gap - i);
            after[i] = line.at_or_last(top + TILE + gap + i);
        }
    }

    __device__ __forceinline__ void lower(Real *best, const step_costs<Real> &costs, int gap) const
    {
#pragma unroll
        for (int i = 0; i < RING; i++) {
#pragma unroll
            for (int k = 0; k < TILE; k++) {
                best[k] = lesser(best[k], before[i] + costs.of[k + 1 + gap + i]);
                best[k] = lesser(best[k], after[i] + costs.of[TILE - k + gap + i]);
            }
        }
    }
};

/* Whether a square that lies beyond `gap` could lower a minimum. */
template <typename Real>
static __device__ __forceinline__ bool is_open(const Real *best, const step_costs<Real> &costs,
                                               int gap)
{
    bool open = false;
#pragma unroll
    for (int k = 0; k < TILE / 2; k++)
        open |= best[k] > costs.of[k + 1 + gap] || best[TILE - 1 - k] > costs.of[k + 1 + gap];
    return open;
}

/* The minima beyond the end of the line are 0. */
template <typename Real>
static __device__ __forceinline__ void search_tile(const line_view<Real> &line, int top,
                                                   const step_costs<Real> &costs, Real *best)
{
    Real own[TILE];
    ring<Real> neighbours;
#pragma unroll
    for (int k = 0; k < TILE; k++)
        own[k] = line.at_or_last(top + k);
    neighbours.load(line, top, 0);
#pragma unroll
    for (int k = 0; k < TILE; k++) {
        best[k] = top + k < line.length ? own[k] : 0;
#pragma unroll
        for (int steps = 1; steps < TILE; steps++) {
            int before = k - steps, after = k + steps;
            if (before >= 0 || after < TILE)
                best[k] = lesser(best[k], lesser(own[before >= 0 ? before : after],
                                                 own[after < TILE ? after : before]) +
                                              costs.of[steps]);
        }
    }
    neighbours.lower(best, costs, 0);
#pragma unroll
    for (int gap = RING; gap < SB_NEAR_STEPS; gap += RING) {
        if (!is_open(best, costs, gap))
            break;
        neighbours.load(line, top, gap);
        neighbours.lower(best, costs, gap);
    }
}

/* The first segments of all lines run first, so the later ones can pass over many far lines. It
 * does no harm if they miss a mark. `is_far` is null if no line can be far. */
template <typename Real>
static __global__ void __launch_bounds__(THREADS)
    search_nearby(const sb_distance_pass pass, const step_costs<Real> costs, bool *is_far)
{
    int64_t lines = pass.outer * pass.inner, index = thread_index() % lines;
    int64_t first = thread_index() / lines * SEGMENT;
    if (first >= pass.length || (is_far && is_far[index]))
        return;
    line_view<Real> line = {sb_line_of(&pass, index, IS_DOUBLE<Real>), pass.length};
    int end = min((int)first + SEGMENT, pass.length);
    for (int top = (int)first; top < end; top += TILE) {
        Real best[TILE];
        search_tile(line, top, costs, best);
        bool is_in_doubt = false;
#pragma unroll
        for (int k = 0; k < TILE; k++)
            is_in_doubt |= best[k] >= costs.of[SB_NEAR_STEPS + 1];
        if (is_far && is_in_doubt) {
            is_far[index] = true;
            return;
        }
#pragma unroll
        for (int k = 0; k < TILE; k++) {
            if (top + k < end)
                sb_store_result(&pass, sb_result_at(&line.line, top + k), 0, best[k],
                                IS_DOUBLE<Real>);
        }
    }
}

/* The far lines */

template <typename Real>
static __global__ void __launch_bounds__(THREADS)
    follow_envelopes(const sb_distance_pass pass, const sb_line_scratch scratch)
{
    int64_t index = thread_index();
    if (index >= pass.outer * pass.inner || !scratch.is_far[index])
        return;
    sb_envelope envelope = sb_begin_envelope(&pass, index, scratch.groups, IS_DOUBLE<Real>);
    line_view<Real> line = {envelope.line, pass.length};
    for (int top = 0; top < pass.length; top += LOADS) {
        Real squares[LOADS];
#pragma unroll
        for (int i = 0; i < LOADS; i++)
            squares[i] = line.at_or_last(top + i);
#pragma unroll
        for (int i = 0; i < LOADS; i++) {
            if (top + i < pass.length)
                sb_add_parabola(&pass, &envelope, top + i, squares[i], IS_DOUBLE<Real>);
        }
    }
    for (int place = pass.length - 1; place >= 0; place--)
        sb_store_lowest(&pass, &envelope, place, IS_DOUBLE<Real>);
}

static unsigned blocks_for(int64_t threads)
{
    return (unsigned)sb_ceil_div(threads, THREADS);
}

template <typename Real> static void sweep_rows(cudaStream_t stream, const sb_distance_pass &pass)
{
    bool is_short = pass.length < WARP / 2;
    auto kernel = is_short                            ? sweep_short_rows<Real>
                  : pass.image_precision == SB_DOUBLE ? sweep_long_rows<double, Real>
                                                      : sweep_long_rows<float, Real>;
    kernel<<<blocks_for(pass.outer * (is_short ? 1 : WARP)), THREADS, 0, stream>>>(pass);
}

template <typename Real>
static void run_pass(const sb_device *device, const sb_distance_pass &pass, void *memory)
{
    cudaStream_t stream = sb_cuda_stream(device, SB_COMPUTE);
    if (pass.is_first) {
        sweep_rows<Real>(stream, pass);
        return;
    }
    step_costs<Real> costs;
    for (int steps = 0; steps < SB_LENGTH(costs.of); steps++)
        costs.of[steps] = (Real)sb_square_of_steps(pass.weight, steps);
    sb_arena arena = {(char *)memory, 0};
    sb_line_scratch scratch = sb_take_line_scratch(&arena, &pass);
    int64_t lines = pass.outer * pass.inner;
    bool *is_far = sb_may_be_far(&pass) ? scratch.is_far : nullptr;
    if (is_far)
        sb_device_clear(device, SB_COMPUTE, is_far, lines * (int64_t)sizeof *is_far);
    unsigned blocks = blocks_for(lines * sb_ceil_div(pass.length, SEGMENT));
    search_nearby<Real><<<blocks, THREADS, 0, stream>>>(pass, costs, is_far);
    if (is_far)
        follow_envelopes<Real><<<blocks_for(lines), THREADS, 0, stream>>>(pass, scratch);
}

void sb_cuda_distance_pass(const sb_device *device, const sb_distance_pass *pass, void *scratch)
{
    if (pass->precision == SB_DOUBLE)
        run_pass<double>(device, *pass, scratch);
    else
        run_pass<float>(device, *pass, scratch);
    sb_cuda_check(device, cudaGetLastError(), "launching a pass of the distance transform");
}
