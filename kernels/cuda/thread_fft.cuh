/* Transforms of up to 32 complex numbers by one thread, in its registers. */
#ifndef SB_CUDA_THREAD_FFT_CUH
#define SB_CUDA_THREAD_FFT_CUH

/* a times b, or times its conjugate, added to `sum`. */
template <bool CONJUGATE>
static __device__ __forceinline__ float2 sb_multiply_add(float2 a, float2 b, float2 sum)
{
    float im = CONJUGATE ? -b.y : b.y;
    return {fmaf(a.x, b.x, fmaf(-a.y, im, sum.x)), fmaf(a.x, im, fmaf(a.y, b.x, sum.y))};
}

template <bool CONJUGATE> static __device__ __forceinline__ float2 sb_multiply(float2 a, float2 b)
{
    float im = CONJUGATE ? -b.y : b.y;
    return {a.x * b.x - a.y * im, a.x * im + a.y * b.x};
}

/* (a, b) becomes (a + wb, a - wb), where w turns by so many 32nds, a constant below 16. */
template <bool INVERSE>
static __device__ __forceinline__ void sb_butterfly(float2 &a, float2 &b, int turn)
{
    const float cosines[] = {1,
                             0.98078528040f,
                             0.92387953251f,
                             0.83146961230f,
                             0.70710678119f,
                             0.55557023302f,
                             0.38268343237f,
                             0.19509032202f};
    if (turn >= 8)
        b = INVERSE ? float2{-b.y, b.x} : float2{b.y, -b.x};
    int rest = turn % 8;
    if (rest == 0) {
        float2 sum = {a.x + b.x, a.y + b.y};
        b = {a.x - b.x, a.y - b.y};
        a = sum;
    } else {
        float2 sum = sb_multiply_add<!INVERSE>(b, {cosines[rest], cosines[8 - rest]}, a);
        b = {fmaf(2, a.x, -sum.x), fmaf(2, a.y, -sum.y)};
        a = sum;
    }
}

/* Of `from[0]`, `from[stride]`, ..., by decimation in time. */
template <int LENGTH, bool INVERSE>
static __device__ __forceinline__ void sb_thread_fft(const float2 *from, int stride, float2 *to)
{
    if constexpr (LENGTH == 1) {
        to[0] = from[0];
    } else {
        sb_thread_fft<LENGTH / 2, INVERSE>(from, 2 * stride, to);
        sb_thread_fft<LENGTH / 2, INVERSE>(from + stride, 2 * stride, to + LENGTH / 2);
#pragma unroll
        for (int k = 0; k < LENGTH / 2; k++)
            sb_butterfly<INVERSE>(to[k], to[k + LENGTH / 2], k * 32 / LENGTH);
    }
}

#endif
