/* A thread makes a few rows of a few neighbouring columns, and keeps three rows in registers. */
#include "kernels/cuda/pack.cuh"
#include "kernels/cuda/runtime.cuh"

extern "C" {
#include "kernels/stacks/frames.h"
}
#include "kernels/stacks/frames_points.h"

enum { THREADS = 128, ROWS = 8, WIDE = 4 };

template <typename Real, int WIDTH> struct segment {
    Real before;
    sb_pack<Real, WIDTH> own;
    Real after;
};

template <typename Real, int WIDTH>
static __device__ __forceinline__ void widen(const segment<Real, WIDTH> &from, double *to)
{
    to[0] = from.before;
#pragma unroll
    for (int i = 0; i < WIDTH; i++)
        to[1 + i] = from.own.at[i];
    to[1 + WIDTH] = from.after;
}

template <int WIDTH>
static __device__ __forceinline__ void store(const double *edges, bool to_bytes, void *result,
                                             int64_t first)
{
    if (to_bytes) {
        sb_pack<uint8_t, WIDTH> bytes;
#pragma unroll
        for (int i = 0; i < WIDTH; i++)
            bytes.at[i] = sb_saturated_byte(edges[i]);
        bytes.store((uint8_t *)result + first);
    } else {
        sb_pack<float, WIDTH> floats;
#pragma unroll
        for (int i = 0; i < WIDTH; i++)
            floats.at[i] = (float)edges[i];
        floats.store((float *)result + first);
    }
}

template <typename Real, int WIDTH, bool EUCLIDEAN>
static __global__ void __launch_bounds__(THREADS)
    sobel(const sb_frames frames, const sb_sobel rule, unsigned strips)
{
    int64_t task = (int64_t)blockIdx.x * THREADS + threadIdx.x;
    int across = frames.columns / WIDTH, x = (int)(task % across) * WIDTH;
    int64_t frame = task / across / strips;
    int top = (int)(task / across % strips) * ROWS;
    if (frame >= frames.count)
        return;

    /* All loads come first, so that they are under way together. */
    segment<Real, WIDTH> segments[ROWS + 2];
#pragma unroll
    for (int i = 0; i < ROWS + 2; i++) {
        int y = sb_nearest_index(frames.top + top + i - 1, frames.source_rows);
        const Real *row =
            (const Real *)frames.source + (frame * frames.source_rows + y) * frames.columns;
        segments[i] = {row[max(x - 1, 0)], sb_pack<Real, WIDTH>::load(row + x),
                       row[min(x + WIDTH, frames.columns - 1)]};
    }

    double rows[3][WIDTH + 2];
    widen(segments[0], rows[0]);
    widen(segments[1], rows[1]);
#pragma unroll
    for (int y = 0; y < ROWS; y++) {
        widen(segments[y + 2], rows[(y + 2) % 3]);
        double edges[WIDTH];
#pragma unroll
        for (int i = 0; i < WIDTH; i++)
            edges[i] = rule.scale * sb_sobel_at(rows[y % 3] + i, rows[(y + 1) % 3] + i,
                                                rows[(y + 2) % 3] + i, EUCLIDEAN);
        if (top + y < frames.result_rows)
            store<WIDTH>(edges, rule.to_bytes, frames.result,
                         (frame * frames.result_rows + top + y) * frames.columns + x);
    }
}

template <typename Real, int WIDTH>
static void launch(const sb_device *device, const sb_frames &frames, const sb_sobel &rule)
{
    unsigned strips = sb_ceil_div(frames.result_rows, ROWS);
    unsigned blocks = sb_ceil_div(frames.count * strips * (frames.columns / WIDTH), THREADS);
    auto kernel = rule.euclidean ? sobel<Real, WIDTH, true> : sobel<Real, WIDTH, false>;
    kernel<<<blocks, THREADS, 0, sb_cuda_stream(device, SB_COMPUTE)>>>(frames, rule, strips);
    sb_cuda_check(device, cudaGetLastError(), "launching sobel");
}

void sb_cuda_sobel(const sb_device *device, sb_frames frames, sb_sobel rule)
{
    if (rule.precision == SB_DOUBLE)
        launch<double, 1>(device, frames, rule);
    else if (frames.columns % WIDE == 0)
        launch<float, WIDE>(device, frames, rule);
    else
        launch<float, 1>(device, frames, rule);
}
