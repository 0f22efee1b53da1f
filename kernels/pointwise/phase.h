/* A sine and a cosine in single precision, without branches or library calls. */
#ifndef SB_PHASE_H
#define SB_PHASE_H

#include "kernels/pointwise/complex.h"
#include "kernels/pointwise/floats.h"

/* Negates `value` if the highest bit of `bits` is set. */
SB_POINT float sb_flip_sign(float value, uint32_t bits)
{
    return sb_float_from_bits(sb_float_bits(value) ^ ((int32_t)bits & INT32_MIN));
}

/* Returns modulus exp(2 pi i (bits + 1/2) / 2^32). Random bits thus give a uniform phase. */
SB_POINT struct sb_complex sb_uniform_phase(uint32_t bits, float modulus)
{
    uint32_t quarter = bits + (1U << 29); /* The two highest bits are the nearest quarter turn. */
    float x = (float)(int32_t)(bits << 2) * (6.28318531F * 0x1p-34F) + 6.28318531F * 0x1p-33F;
    float x2 = x * x;
    float sine = x + x * x2 * (-0.166666507F + x2 * (0.00833197866F + x2 * -0.000194956357F));
    float cosine = 1 + x2 * (-0.499998948F + x2 * (0.0416562945F + x2 * -0.00135978227F));

    bool is_odd = (int32_t)(quarter << 1) < 0;
    modulus = sb_flip_sign(modulus, quarter);
    return sb_complex_of(modulus * (is_odd ? -sine : cosine), modulus * (is_odd ? cosine : sine));
}

#endif
