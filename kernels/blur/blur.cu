/* Three passes over memory: rows to their spectra, columns there and back, and rows back. The
 * windows, the products and the sums over nodes all happen in registers, between the transforms. */
#include "kernels/blur/warp_fft.cuh"
#include "kernels/cuda/runtime.cuh"

extern "C" {
#include "kernels/blur/blur.h"
}
#include "kernels/stacks/frames_points.h"

enum { WARPS = 4, THREADS = WARPS * SB_WARP, GROUPS = SB_GPU_TILE / SB_COLUMN_GROUP };
enum { ROWS = 1, COLUMNS = SB_LINES };
static_assert(SB_HELD * SB_SHARERS == SB_GPU_TILE && +SB_LINES == +SB_COLUMN_GROUP);

/* The spectra of rows: for each frame, `count` strips or terms. */
struct row_spectra {
    float2 *data;
    int count, pitch;

    __device__ __forceinline__ float2 *at(int frame, int index, int group, int y, int x) const
    {
        return data + ((((int64_t)frame * count + index) * GROUPS + group) * pitch + y) * SB_LINES +
               x;
    }
};

struct task {
    sb_blurring blurring;
    const float *source;
    float *result;
    row_spectra before, after; /* The pass over the columns. */
    int frames;
};

/* A warp's work: in a pass over rows, four of them in a strip across; in that over columns, a group
 * in a strip across and a strip down. */
struct place {
    int inner, strip, frame;
};

static __device__ __forceinline__ place place_of(unsigned inners, unsigned strips)
{
    unsigned warp = blockIdx.x * WARPS + threadIdx.x / SB_WARP;
    return {(int)(warp % inners), (int)(warp / inners % strips), (int)(warp / inners / strips)};
}

/* A thread's work in a pass over rows. It is sharer t of row y, in one strip of a frame. */
struct row_place {
    int frame, strip, y, t;
};

static __device__ __forceinline__ row_place row_place_of(const task &task, int pitch)
{
    place own = place_of(task.blurring.across.strips, pitch / SB_LINES);
    return {own.frame, own.inner, own.strip * SB_LINES + sb_line<ROWS>(), sb_sharer<ROWS>()};
}

#define EACH_HELD(i) _Pragma("unroll") for (int i = 0; i < SB_HELD; i++)

/* With ADJOINT there are no windows, and a strip is its own only term. */
template <bool ADJOINT>
static __global__ void __launch_bounds__(THREADS, 4) transform_rows(const task task)
{
    __shared__ sb_warp_fft_memory<WARPS> room;
    sb_init_twiddles(room);
    const sb_blur_tiling &across = task.blurring.across;
    row_place own = row_place_of(task, task.before.pitch);
    if (own.frame >= task.frames)
        return;
    int strip = own.strip, y = own.y, t = own.t;
    int rows = task.blurring.down.sources, left = across.origin + 2 * strip * across.step;
    const float *row =
        task.source + ((int64_t)own.frame * rows + min(y, rows - 1)) * across.sources;

    float2 pixels[SB_HELD];
    if (left >= 0 && left + across.step + SB_GPU_TILE <= across.sources) {
        const float *re = row + left + t, *im = re + across.step;
        EACH_HELD(i) pixels[i] = {__ldg(re + i * SB_SHARERS), __ldg(im + i * SB_SHARERS)};
    } else {
        auto pixel = [&](int x) {
            int inside = sb_nearest_index(x, across.sources);
            return ADJOINT && inside != x ? 0 : __ldg(row + inside);
        };
        EACH_HELD(i)
        pixels[i] = {pixel(left + t + i * SB_SHARERS),
                     pixel(left + across.step + t + i * SB_SHARERS)};
    }

    int end = ADJOINT ? strip + 1 : across.first_terms[strip + 1];
    for (int term = ADJOINT ? strip : across.first_terms[strip]; term < end; term++) {
        const float2 *window = (const float2 *)across.windows + (int64_t)term * SB_GPU_TILE + t;
        float2 values[SB_HELD];
        EACH_HELD(i)
        {
            float2 weight = ADJOINT ? float2{1, 1} : __ldg(window + i * SB_SHARERS);
            values[i] = {weight.x * pixels[i].x, weight.y * pixels[i].y};
        }
        sb_warp_fft<ROWS, false>(values, room);
        float2 *to = task.before.at(own.frame, term, t / SB_LINES, y, t % SB_LINES);
        EACH_HELD(i) to[(int64_t)i * SB_SHARERS * task.before.pitch] = values[i];
    }
}

template <bool ADJOINT>
static __global__ void __launch_bounds__(THREADS, 4) return_rows(const task task)
{
    __shared__ sb_warp_fft_memory<WARPS> room;
    sb_init_twiddles(room);
    const sb_blur_tiling &across = task.blurring.across;
    row_place own = row_place_of(task, task.after.pitch);
    if (own.frame >= task.frames)
        return;
    int strip = own.strip, y = own.y, t = own.t;
    int rows = task.blurring.down.results;

    float2 sums[SB_HELD] = {};
    int end = ADJOINT ? across.first_terms[strip + 1] : strip + 1;
    for (int term = ADJOINT ? across.first_terms[strip] : strip; term < end; term++) {
        const float2 *window = (const float2 *)across.windows + (int64_t)term * SB_GPU_TILE + t;
        const float2 *from =
            task.after.at(own.frame, term, t / SB_LINES, min(y, rows - 1), t % SB_LINES);
        float2 values[SB_HELD];
        EACH_HELD(i) values[i] = __ldg(from + (int64_t)i * SB_SHARERS * task.after.pitch);
        sb_warp_fft<ROWS, true>(values, room);
        EACH_HELD(i)
        {
            float2 weight = ADJOINT ? __ldg(window + i * SB_SHARERS) : float2{1, 1};
            sums[i] = {sums[i].x + weight.x * values[i].x, sums[i].y + weight.y * values[i].y};
        }
    }

    int left = 2 * strip * across.step;
    float *row = task.result + ((int64_t)own.frame * rows + y) * across.results;
    auto store = [&](int x, float value) {
        if (x < across.results)
            row[x] = task.blurring.adds ? row[x] + value : value;
    };
    EACH_HELD(i)
    {
        int x = t + i * SB_SHARERS - across.first_result;
        if (y < rows && x >= 0 && x < across.step) {
            store(left + x, sums[i].x);
            store(left + across.step + x, sums[i].y);
        }
    }
}

/* What a thread has of a group of columns in a strip down. */
struct column {
    const task &of;
    int frame, strip_down, strip_across, group, x, t;

    __device__ __forceinline__ void load(int index, bool is_adjoint, float2 *values) const
    {
        const sb_blur_tiling &down = of.blurring.down;
        const float2 *from = of.before.at(frame, index, group, 0, x);
        int top = down.origin + strip_down * down.step;
        if (top >= 0 && top + SB_GPU_TILE <= down.sources) {
            from += (top + t) * SB_LINES;
            EACH_HELD(i) values[i] = __ldg(from + i * SB_WARP);
            return;
        }
        EACH_HELD(i)
        {
            int y = top + t + i * SB_SHARERS, inside = sb_nearest_index(y, down.sources);
            values[i] = is_adjoint && inside != y ? float2{0, 0} : __ldg(from + inside * SB_LINES);
        }
    }

    __device__ __forceinline__ void store(int index, const float2 *values) const
    {
        const sb_blur_tiling &down = of.blurring.down;
        int top = strip_down * down.step, count = min(down.step, down.results - top);
        float2 *to = of.after.at(frame, index, group, top + t - down.first_result, x);
        EACH_HELD(i)
        {
            if ((unsigned)(t + i * SB_SHARERS - down.first_result) < (unsigned)count)
                to[i * SB_WARP] = values[i];
        }
    }

    __device__ __forceinline__ const float2 *spectrum(int term_down, int term_across) const
    {
        const sb_blurring &blurring = of.blurring;
        int64_t node = (int64_t)blurring.down.nodes[term_down] * blurring.nodes_across +
                       blurring.across.nodes[term_across];
        return (const float2 *)blurring.spectra + (node * GROUPS + group) * SB_GPU_TILE * SB_LINES +
               threadIdx.x % SB_WARP;
    }

    __device__ __forceinline__ const float *window(int term_down) const
    {
        return of.blurring.down.windows + (int64_t)term_down * SB_GPU_TILE + t;
    }
};

/* Neighbouring warps have the same columns, so they share rows and spectra in the L1 cache. */
static __device__ __forceinline__ column column_of(const task &task)
{
    place own = place_of(task.blurring.down.strips, GROUPS * task.blurring.across.strips);
    return {task,
            own.frame,
            own.inner,
            own.strip / GROUPS,
            own.strip % GROUPS,
            sb_line<COLUMNS>(),
            sb_sharer<COLUMNS>()};
}

/* The terms of a column's strip down, and those of its strip across. */
struct term_ranges {
    int first_down, end_down, first_across, end_across;
};

static __device__ __forceinline__ term_ranges terms_of(const column &own)
{
    const int32_t *downs = own.of.blurring.down.first_terms + own.strip_down;
    const int32_t *acrosses = own.of.blurring.across.first_terms + own.strip_across;
    return {downs[0], downs[1], acrosses[0], acrosses[1]};
}

static __global__ void __launch_bounds__(THREADS, 4) blur_columns(const __grid_constant__ task task)
{
    __shared__ sb_warp_fft_memory<WARPS> room;
    sb_init_twiddles(room);
    column own = column_of(task);
    if (own.frame >= task.frames)
        return;
    term_ranges terms = terms_of(own);

    float2 sums[SB_HELD] = {};
    for (int across = terms.first_across; across < terms.end_across; across++) {
        float2 rows[SB_HELD];
        own.load(across, false, rows);
        for (int down = terms.first_down; down < terms.end_down; down++) {
            const float2 *spectrum = own.spectrum(down, across);
            float2 values[SB_HELD];
            EACH_HELD(i)
            {
                float weight = __ldg(own.window(down) + i * SB_SHARERS);
                values[i] = {weight * rows[i].x, weight * rows[i].y};
            }
            sb_warp_fft<COLUMNS, false>(values, room);
            EACH_HELD(i)
            sums[i] = sb_multiply_add<false>(values[i], __ldg(spectrum + i * SB_WARP), sums[i]);
        }
    }
    sb_warp_fft<COLUMNS, true>(sums, room);
    own.store(own.strip_across, sums);
}

static __global__ void __launch_bounds__(THREADS, 4)
    correlate_columns(const __grid_constant__ task task)
{
    __shared__ sb_warp_fft_memory<WARPS> room;
    sb_init_twiddles(room);
    column own = column_of(task);
    if (own.frame >= task.frames)
        return;
    term_ranges terms = terms_of(own);

    float2 modes[SB_HELD];
    own.load(own.strip_across, true, modes);
    sb_warp_fft<COLUMNS, false>(modes, room);
    for (int across = terms.first_across; across < terms.end_across; across++) {
        float2 sums[SB_HELD] = {};
        for (int down = terms.first_down; down < terms.end_down; down++) {
            const float2 *spectrum = own.spectrum(down, across);
            float2 values[SB_HELD];
            EACH_HELD(i) values[i] = sb_multiply<true>(modes[i], __ldg(spectrum + i * SB_WARP));
            sb_warp_fft<COLUMNS, true>(values, room);
            EACH_HELD(i)
            {
                float weight = __ldg(own.window(down) + i * SB_SHARERS);
                sums[i] = {sums[i].x + weight * values[i].x, sums[i].y + weight * values[i].y};
            }
        }
        own.store(across, sums);
    }
}

static void launch(const sb_device *device, void (*kernel)(task), const task &task,
                   int64_t warps_for_a_strip)
{
    unsigned blocks =
        sb_ceil_div(warps_for_a_strip * task.blurring.across.strips * task.frames, WARPS);
    kernel<<<blocks, THREADS, 0, sb_cuda_stream(device, SB_COMPUTE)>>>(task);
    sb_cuda_check(device, cudaGetLastError(), "launching a blur");
}

void sb_cuda_blur(const sb_device *device, const sb_blurring *blurring, const float *source,
                  float *result, int64_t frames, void *work)
{
    const sb_blur_tiling &down = blurring->down, &across = blurring->across;
    bool is_adjoint = blurring->is_adjoint;
    row_spectra before = {(float2 *)work, is_adjoint ? across.strips : across.terms,
                          sb_row_pitch(down.sources)};
    row_spectra after = {
        (float2 *)((char *)work + sb_row_spectra_bytes(frames * before.count, down.sources)),
        is_adjoint ? across.terms : across.strips, sb_row_pitch(down.results)};
    task all = {*blurring, source, result, before, after, (int)frames};
    launch(device, is_adjoint ? transform_rows<true> : transform_rows<false>, all,
           before.pitch / SB_LINES);
    launch(device, is_adjoint ? correlate_columns : blur_columns, all,
           (int64_t)GROUPS * down.strips);
    launch(device, is_adjoint ? return_rows<true> : return_rows<false>, all,
           after.pitch / SB_LINES);
}
