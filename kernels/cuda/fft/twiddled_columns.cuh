/* The tile for a long 1-D transform that is done as a matrix. Such a transform needs twiddle
 * factors between the transforms of its columns and those of its rows. This tile applies the
 * factors as it stores the columns, or for an inverse as it loads them. */
#ifndef SB_CUDA_TWIDDLED_COLUMNS_CUH
#define SB_CUDA_TWIDDLED_COLUMNS_CUH

#include "kernels/cuda/fft/columns.cuh"

/* The factors of a butterfly are powers of one root of unity. They are found by repeated
 * multiplication in double precision, which is exact enough for data in single precision. An
 * inverse transform works on conjugates, and so takes the same factors. */
struct sb_twiddled_tile : sb_column_tile<float2> {
    using sb_column_tile::sb_column_tile;

    SB_DEVICE_METHOD double2 root(unsigned row) const
    {
        double place = (double)columns.twiddles.first_column + (first_column() + lane);
        double2 result;
        sincospi(row * place * (-2 / (double)columns.twiddles.length), &result.y, &result.x);
        return result;
    }

    template <int COUNT>
    SB_DEVICE_METHOD void twiddle(unsigned i, unsigned step, float2 (&values)[COUNT]) const
    {
        double2 factor = root(i), next = root(step);
        factor = {factor.x * columns.twiddles.scale, factor.y * columns.twiddles.scale};
#pragma unroll
        for (float2 &value : values) {
            value = sb_multiply<false>(value, float2{(float)factor.x, (float)factor.y});
            factor = sb_multiply<false>(factor, next);
        }
    }

    template <int COUNT>
    SB_DEVICE_METHOD void load(unsigned line, unsigned i, unsigned step,
                               float2 (&values)[COUNT]) const
    {
        sb_column_tile::load(line, i, step, values);
        if (sign < 0)
            twiddle(i, step, values);
    }

    template <int COUNT>
    SB_DEVICE_METHOD void store(unsigned line, unsigned i, unsigned step,
                                float2 (&values)[COUNT]) const
    {
        if (sign > 0)
            twiddle(i, step, values);
        sb_column_tile::store(line, i, step, values);
    }
};

#endif
