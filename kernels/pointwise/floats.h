/* Functions of floats without branches or library calls, so that loops over them vectorise. */
#ifndef SB_FLOATS_H
#define SB_FLOATS_H

#include <math.h>
#include <string.h>

#include "kernels/base/grid.h"

SB_POINT int32_t sb_float_bits(float value)
{
    int32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

SB_POINT float sb_float_from_bits(int32_t bits)
{
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

/* On a GPU, the quotient, the square root and the exponential below use single instructions. Those
 * may be wrong in the last bit, and they treat numbers below 1e-38 as 0. */

SB_POINT float sb_quotient(float a, float b)
{
#ifdef __CUDA_ARCH__
    asm("rcp.approx.ftz.f32 %0, %0;" : "+f"(b));
    return a * b;
#else
    return a / b;
#endif
}

SB_POINT float sb_square_root(float x)
{
#ifdef __CUDA_ARCH__
    asm("sqrt.approx.ftz.f32 %0, %0;" : "+f"(x));
    return x;
#else
    return sqrtf(x);
#endif
}

/* Returns exp(x) for x <= 0, with an absolute error of at most 2e-7. A result below 1e-38 becomes
 * 0. */
SB_POINT float sb_exp_nonpositive(float x)
{
#ifdef __CUDA_ARCH__
    x *= 1.44269504F;
    asm("ex2.approx.ftz.f32 %0, %0;" : "+f"(x));
    return x;
#else
    /* The exponent is clamped through its bits, because GCC would branch on a comparison of
     * floats. */
    uint32_t bits = (uint32_t)sb_float_bits(x * 1.44269504F), most = (uint32_t)sb_float_bits(-127);
    float twos = sb_float_from_bits((int32_t)(bits < most ? bits : most));
    int32_t whole = (int32_t)(twos - 0.5F);
    float r = (twos - (float)whole) * 0.69314718F;
    float series =
        1 +
        r * (1 + r * (0.5F + r * (1.0F / 6 +
                                  r * (1.0F / 24 +
                                       r * (1.0F / 120 + r * (1.0F / 720 + r * (1.0F / 5040)))))));
    return series * sb_float_from_bits((whole + 127) * (1 << 23));
#endif
}

#endif
