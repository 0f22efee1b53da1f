/* Four complex transforms of length 128, which one warp does in its registers.
 *
 * The input of one transform is a line, and the eight threads that work on it are its sharers.
 * Sharer t holds the elements t, t + 8, ..., both before and after the transform. So inputs and
 * outputs can be weighted, multiplied and summed without moving between threads. */
#ifndef SB_WARP_FFT_CUH
#define SB_WARP_FFT_CUH

#include "kernels/cuda/thread_fft.cuh"

enum { SB_WARP = 32, SB_LINES = 4, SB_SHARERS = 8, SB_HELD = 16 };

/* The shared memory that the transforms of one block need. */
template <int WARPS> struct sb_warp_fft_memory {
    float2 twiddles[SB_HELD][SB_SHARERS];
    float2 exchange[WARPS][SB_HELD * (SB_WARP + SB_LINES)];
};

/* Fills the table of twiddle factors. All threads of the block must call it. */
template <int WARPS>
static __device__ __forceinline__ void sb_init_twiddles(sb_warp_fft_memory<WARPS> &room)
{
    for (int i = threadIdx.x; i < SB_HELD * SB_SHARERS; i += WARPS * SB_WARP) {
        float2 &twiddle = room.twiddles[i / SB_SHARERS][i % SB_SHARERS];
        sincospif(i / SB_SHARERS * (i % SB_SHARERS) * (-2.0f / (SB_HELD * SB_SHARERS)), &twiddle.y,
                  &twiddle.x);
    }
    __syncthreads();
}

/* These two functions return the thread's number among its line's sharers, and the number of its
 * line. The sharers are APART lanes from each other, which is 1 for rows and SB_LINES for
 * columns. */
template <int APART> static __device__ __forceinline__ int sb_sharer()
{
    return threadIdx.x / APART % SB_SHARERS;
}

template <int APART> static __device__ __forceinline__ int sb_line()
{
    return (APART == 1 ? threadIdx.x / SB_SHARERS : threadIdx.x) % SB_LINES;
}

/* Transforms the values in place, without scaling. PITCH is chosen so that neither the reads nor
 * the writes of `exchange` have bank conflicts. */
template <int APART, bool INVERSE, int WARPS>
static __device__ __forceinline__ void sb_warp_fft(float2 (&values)[SB_HELD],
                                                   sb_warp_fft_memory<WARPS> &room)
{
    enum { PITCH = SB_WARP + APART };
    int sharer = sb_sharer<APART>();
    float2 *exchange = room.exchange[threadIdx.x / SB_WARP] + threadIdx.x % SB_WARP;
    float2 partial[SB_HELD];
    sb_thread_fft<SB_HELD, INVERSE>(values, 1, partial);
    __syncwarp();
#pragma unroll
    for (int k = 0; k < SB_HELD; k++)
        exchange[k * PITCH] =
            k == 0 ? partial[0] : sb_multiply<INVERSE>(partial[k], room.twiddles[k][sharer]);
    __syncwarp();
#pragma unroll
    for (int half = 0; half < 2; half++) {
        const float2 *row = exchange + (sharer + half * SB_SHARERS) * PITCH - sharer * APART;
        float2 gathered[SB_SHARERS], spectrum[SB_SHARERS];
#pragma unroll
        for (int t = 0; t < SB_SHARERS; t++)
            gathered[t] = row[t * APART];
        sb_thread_fft<SB_SHARERS, INVERSE>(gathered, 1, spectrum);
#pragma unroll
        for (int k = 0; k < SB_SHARERS; k++)
            values[half + 2 * k] = spectrum[k];
    }
}

#endif
