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

struct sb_philox {
    uint32_t a, b, c, d;
};

/* Returns the high 32 bits of a product. A vector loop that widens to 64 bits spends its time on
 * shuffles, so the CPU multiplies 16-bit halves. */
SB_POINT uint32_t sb_high_product(uint32_t a, uint32_t b)
{
#ifdef __CUDA_ARCH__
    return __umulhi(a, b);
#else
    uint32_t a_low = a & 0xFFFF, a_high = a >> 16, b_low = b & 0xFFFF, b_high = b >> 16;
    uint32_t first = a_high * b_low + (a_low * b_low >> 16);
    uint32_t second = a_low * b_high + (first & 0xFFFF);
    return a_high * b_high + (first >> 16) + (second >> 16);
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
    for (int round = 0; round < 10; round++) {
        struct sb_philox next = {
            sb_high_product(0xCD9E8D57U, state.c) ^ state.b ^ low,
            0xCD9E8D57U * state.c,
            sb_high_product(0xD2511F53U, state.a) ^ state.d ^ high,
            0xD2511F53U * state.a,
        };
        state = next;
        low += 0x9E3779B9U;
        high += 0xBB67AE85U;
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

/* Returns `scale` times a complex Gaussian number with a mean square of 1. If `fixed` is set, the
 * number has modulus 1 and only its phase is random. The mode at -m is the conjugate of the mode at
 * m.
 *
 * Only the first word of the counter depends on mx. So in a loop over mx, the compiler computes a
 * part of Philox's first two rounds only once. */
SB_POINT struct sb_complex sb_random_mode(uint64_t seed, int fixed, int mx, int my, int mz,
                                          float scale)
{
    int of_line = sb_leading_wave(my, mz), leading = sb_leading_wave(mx, of_line);
    struct sb_philox counter = {(uint32_t)(leading < 0 ? -mx : mx),
                                (uint32_t)(of_line < 0 ? -my : my),
                                (uint32_t)(of_line < 0 ? -mz : mz), 0};
    struct sb_philox random = sb_philox(counter, seed);

    float modulus = sb_square_root(sb_minus_log_uniform(random.a));
    struct sb_complex mode = sb_uniform_phase(random.b, scale * (fixed ? 1 : modulus));
    return sb_complex_of(mode.re, sb_flip_sign(mode.im, (uint32_t)leading));
}

#endif
