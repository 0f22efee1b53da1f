/* The random factor of a mode, which depends only on the seed and the mode's wave numbers.
 *
 * The code has no branches and no library calls, so that it vectorises without -ffast-math and is
 * the same on both devices. The polynomials are minimax fits over their reduced ranges. */
#ifndef SB_RANDOM_H
#define SB_RANDOM_H

#include <math.h>

#include "kernels/pointwise/complex.h"
#include "kernels/pointwise/floats.h"
#include "kernels/pointwise/phase.h"

#define SB_PHILOX_FACTOR_A 0xD2511F53U
#define SB_PHILOX_FACTOR_C 0xCD9E8D57U
#define SB_PHILOX_LOW_STEP 0x9E3779B9U
#define SB_PHILOX_HIGH_STEP 0xBB67AE85U
#define SB_PHILOX_ROUNDS 10

struct sb_philox {
    uint32_t a, b, c, d;
};

/* Returns the high 32 bits of a product. */
SB_POINT uint32_t sb_high_product(uint32_t a, uint32_t b)
{
#ifdef __CUDA_ARCH__
    return __umulhi(a, b);
#else
    return (uint32_t)((uint64_t)a * b >> 32);
#endif
}

/* The counter-based random number generator Philox4x32-10 (Salmon, Moraes, Dror and Shaw 2011). The
 * low half of `key` is the generator's first key word. */
SB_POINT struct sb_philox sb_philox(struct sb_philox state, uint64_t key)
{
    uint32_t low = (uint32_t)key, high = (uint32_t)(key >> 32);
#ifdef __CUDA_ARCH__
#pragma unroll
#elif !defined(__CUDACC__)
#pragma GCC unroll 10
#endif
    for (int round = 0; round < SB_PHILOX_ROUNDS; round++) {
        struct sb_philox next = {
            sb_high_product(SB_PHILOX_FACTOR_C, state.c) ^ state.b ^ low,
            SB_PHILOX_FACTOR_C * state.c,
            sb_high_product(SB_PHILOX_FACTOR_A, state.a) ^ state.d ^ high,
            SB_PHILOX_FACTOR_A * state.a,
        };
        state = next;
        low += SB_PHILOX_LOW_STEP;
        high += SB_PHILOX_HIGH_STEP;
    }
    return state;
}

/* Returns -ln((bits + 1/2) / 2^32), with a relative error of at most 3e-7 over the whole range. */
SB_POINT float sb_minus_log_uniform(uint32_t bits)
{
    /* The uniform number u is written as 2^exponent (1 + t), with 1 + t between the square roots of
     * 1/2 and 2. */
    int32_t u = sb_float_bits((float)bits * 0x1p-32F + 0x1p-33F);
    int32_t exponent = (u - sb_float_bits(0.70710678F)) >> 23;
    float t = sb_float_from_bits(u - exponent * (1 << 23)) - 1;
    /* Where u is close to 1, its rounding has lost most of t, so t is taken straight from the
     * bits. */
    float exact = (float)(int32_t)bits * 0x1p-32F + 0x1p-33F;
    t = exponent == 0 ? exact : t;

    float s = sb_quotient(t, 2 + t), s2 = s * s;
    float series = 2 + s2 * (0.666667765F + s2 * (0.39977527F + s2 * 0.298721552F));
    return -((float)exponent * 0.69314718F + s * series);
}

/* Returns `later`, or `earlier` if that is 0. This finds a wave vector's last component that is not
 * 0, whose sign counts as the sign of the vector. */
SB_POINT int sb_leading_wave(int earlier, int later)
{
    return later != 0 ? later : earlier;
}

/* Returns the generator's counter for a mode. The modes at m and at -m have the same counter.
 *
 * Only the first word of the counter depends on mx. So in a loop over mx, the compiler computes a
 * part of Philox's first two rounds only once. */
SB_POINT struct sb_philox sb_mode_counter(int mx, int my, int mz)
{
    int of_line = sb_leading_wave(my, mz), leading = sb_leading_wave(mx, of_line);
    struct sb_philox counter = {(uint32_t)(leading < 0 ? -mx : mx),
                                (uint32_t)(of_line < 0 ? -my : my),
                                (uint32_t)(of_line < 0 ? -mz : mz), 0};
    return counter;
}

SB_POINT struct sb_philox sb_mode_bits(uint64_t seed, int mx, int my, int mz)
{
    return sb_philox(sb_mode_counter(mx, my, mz), seed);
}

/* Turns the bits of a mode into `scale` times a complex Gaussian number with a mean square of 1. If
 * `fixed` is set, the number has modulus 1 and only its phase is random. The mode at -m is the
 * conjugate of the mode at m. */
SB_POINT struct sb_complex sb_mode_from_bits(struct sb_philox bits, int fixed, int mx, int my,
                                             int mz, float scale)
{
    int leading = sb_leading_wave(mx, sb_leading_wave(my, mz));
    float modulus = sb_square_root(sb_minus_log_uniform(bits.a));
    struct sb_complex mode = sb_uniform_phase(bits.b, scale * (fixed ? 1 : modulus));
    return sb_complex_of(mode.re, sb_flip_sign(mode.im, (uint32_t)leading));
}

/* Draws the bits of a mode, and returns sb_mode_from_bits() of them. */
SB_POINT struct sb_complex sb_random_mode(uint64_t seed, int fixed, int mx, int my, int mz,
                                          float scale)
{
    return sb_mode_from_bits(sb_mode_bits(seed, mx, my, mz), fixed, mx, my, mz, scale);
}

#endif
