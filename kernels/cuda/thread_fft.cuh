/* Short transforms that one thread does in its registers. The type `C` is float2 or double2. */
#ifndef SB_CUDA_THREAD_FFT_CUH
#define SB_CUDA_THREAD_FFT_CUH

#include "kernels/base/loops.h"

template <class C> using sb_real_of = decltype(C::x);

/* Returns sum + a b. With CONJUGATE, the conjugate of b takes the place of b. */
template <bool CONJUGATE, class C> SB_DEVICE_POINT C sb_multiply_add(C a, C b, C sum)
{
    sb_real_of<C> im = CONJUGATE ? -b.y : b.y;
    return {fma(a.x, b.x, fma(-a.y, im, sum.x)), fma(a.x, im, fma(a.y, b.x, sum.y))};
}

template <bool CONJUGATE, class C> SB_DEVICE_POINT C sb_multiply(C a, C b)
{
    sb_real_of<C> im = CONJUGATE ? -b.y : b.y;
    return {a.x * b.x - a.y * im, a.x * im + a.y * b.x};
}

/* A table of the cosine and sine of 2 pi k / LENGTH. The compiler sums them from their series. */
template <int LENGTH, class C> struct sb_circle {
    C at[LENGTH];

    __host__ __device__ constexpr sb_circle() : at()
    {
        for (int k = 0; k < LENGTH; k++) {
            int quarters = (8 * k + LENGTH) / (2 * LENGTH);
            double angle = 1.57079632679489661923 * (4 * k - quarters * LENGTH) / LENGTH;
            double cosine = 1, sine = 1;
            for (int n = 20; n > 0; n -= 2) {
                cosine = 1 - cosine * angle * angle / (n * (n - 1));
                sine = 1 - sine * angle * angle / (n * (n + 1));
            }
            at[k] = {(sb_real_of<C>)cosine, (sb_real_of<C>)(sine * angle)};
            for (int turn = 0; turn < quarters; turn++)
                at[k] = {-at[k].y, at[k].x};
        }
    }
};

static __host__ __device__ constexpr int sb_least_factor(int length, int from = 2)
{
    return length <= from || length % from == 0 ? from : sb_least_factor(length, from + 1);
}

/* Returns the largest power of `prime` that divides `length`. */
static __host__ __device__ constexpr int sb_power_in(int length, int prime)
{
    return length % prime == 0 ? prime * sb_power_in(length / prime, prime) : 1;
}

/* Transforms `from[0]`, `from[stride]`, ... into `to`, which must not overlap them. */
template <int LENGTH, bool INVERSE, class C>
SB_DEVICE_POINT void sb_thread_fft(const C *from, int stride, C *to);

/* Transforms by decimation in time. A butterfly makes (a + wb, a - wb) with six multiply-adds. */
template <int LENGTH, bool INVERSE, class C>
SB_DEVICE_POINT void sb_fft_of_power_of_two(const C *from, int stride, C *to)
{
    constexpr sb_circle<LENGTH, C> circle;
    constexpr sb_real_of<C> two = 2;
    sb_thread_fft<LENGTH / 2, INVERSE>(from, 2 * stride, to);
    sb_thread_fft<LENGTH / 2, INVERSE>(from + stride, 2 * stride, to + LENGTH / 2);
#pragma unroll
    for (int k = 0; k < LENGTH / 2; k++) {
        C a = to[k], b = to[k + LENGTH / 2];
        if (4 * k == LENGTH)
            b = INVERSE ? C{-b.y, b.x} : C{b.y, -b.x};
        if (4 * k % LENGTH == 0) {
            to[k] = {a.x + b.x, a.y + b.y};
            to[k + LENGTH / 2] = {a.x - b.x, a.y - b.y};
        } else {
            to[k] = sb_multiply_add<!INVERSE>(b, circle.at[k], a);
            to[k + LENGTH / 2] = {fma(two, a.x, -to[k].x), fma(two, a.y, -to[k].y)};
        }
    }
}

/* Outputs k and LENGTH - k share the sums over cosines and over sines. */
template <int LENGTH, bool INVERSE, class C>
SB_DEVICE_POINT void sb_fft_of_odd_prime(const C *from, int stride, C *to)
{
    constexpr sb_circle<LENGTH, C> circle;
    constexpr int HALF = LENGTH / 2;
    C sums[HALF + 1], differences[HALF + 1];
    to[0] = from[0];
#pragma unroll
    for (int n = 1; n <= HALF; n++) {
        C a = from[n * stride], b = from[(LENGTH - n) * stride];
        sums[n] = {a.x + b.x, a.y + b.y};
        differences[n] = {a.x - b.x, a.y - b.y};
        to[0] = {to[0].x + sums[n].x, to[0].y + sums[n].y};
    }
#pragma unroll
    for (int k = 1; k <= HALF; k++) {
        C even = from[0], odd = {};
#pragma unroll
        for (int n = 1; n <= HALF; n++) {
            C root = circle.at[n * k % LENGTH], d = differences[n];
            even = {fma(root.x, sums[n].x, even.x), fma(root.x, sums[n].y, even.y)};
            odd = n == 1 ? C{root.y * d.x, root.y * d.y}
                         : C{fma(root.y, d.x, odd.x), fma(root.y, d.y, odd.y)};
        }
        to[INVERSE ? LENGTH - k : k] = {even.x + odd.y, even.y - odd.x};
        to[INVERSE ? k : LENGTH - k] = {even.x - odd.y, even.y + odd.x};
    }
}

/* Transforms a length of A times B. If A and B are coprime, the prime-factor algorithm of Good and
 * Thomas needs no twiddle factors. */
template <int A, int B, bool INVERSE, class C>
SB_DEVICE_POINT void sb_fft_of_product(const C *from, int stride, C *to)
{
    constexpr bool IS_COPRIME = B % sb_least_factor(A) != 0;
    constexpr sb_circle<A * B, C> circle;
    C halfway[B * A], gathered[A], line[B];
#pragma unroll
    for (int b = 0; b < B; b++) {
#pragma unroll
        for (int a = 0; a < A; a++)
            gathered[a] = from[(a * B + b * (IS_COPRIME ? A : 1)) % (A * B) * stride];
        sb_thread_fft<A, INVERSE>(gathered, 1, halfway + b * A);
#pragma unroll
        for (int a = 1; a < A; a++) {
            if (!IS_COPRIME && b > 0)
                halfway[b * A + a] = sb_multiply<!INVERSE>(halfway[b * A + a], circle.at[a * b]);
        }
    }
#pragma unroll
    for (int a = 0; a < A; a++) {
        sb_thread_fft<B, INVERSE>(halfway + a, A, line);
#pragma unroll
        for (int k = a; k < A * B; k += A)
            to[k] = line[IS_COPRIME ? k % B : k / A];
    }
}

template <int LENGTH, bool INVERSE, class C>
SB_DEVICE_POINT void sb_thread_fft(const C *from, int stride, C *to)
{
    constexpr int PRIME = sb_least_factor(LENGTH), POWER = sb_power_in(LENGTH, PRIME);
    if constexpr (LENGTH == 1)
        to[0] = from[0];
    else if constexpr (POWER < LENGTH)
        sb_fft_of_product<POWER, LENGTH / POWER, INVERSE>(from, stride, to);
    else if constexpr (PRIME == 2)
        sb_fft_of_power_of_two<LENGTH, INVERSE>(from, stride, to);
    else if constexpr (PRIME < LENGTH)
        sb_fft_of_product<PRIME, LENGTH / PRIME, INVERSE>(from, stride, to);
    else
        sb_fft_of_odd_prime<LENGTH, INVERSE>(from, stride, to);
}

#endif
